// The controls that a browser draws by itself, as SVG shapes.

import { svg } from "../common/page/dom.js";
import { frame, paint, pixels } from "./boxes.js";
import { text } from "./text.js";

/** @import { Child } from "../common/page/dom.js" */

/** @param {CSSStyleDeclaration} style */
const accentOf = (style) => style.getPropertyValue("--accent");

/** @param {number} share @param {CSSStyleDeclaration} style @param {DOMRect} box */
function bar(share, style, { x, y, width, height }) {
  const track = { x, y: y + height / 2 - 3, height: 6, rx: 3 };
  return [
    svg("rect", { ...track, width, ...paint(accentOf(style), "fill", 0.2) }),
    svg("rect", { ...track, width: share * width, ...paint(accentOf(style), "fill") }),
  ];
}

/** @param {HTMLInputElement} input @param {CSSStyleDeclaration} style @param {DOMRect} box */
function slider({ min, max, valueAsNumber }, style, box) {
  const share = (valueAsNumber - Number(min)) / (Number(max) - Number(min)) || 0;
  const thumb = { cx: box.x + 8 + share * (box.width - 16), cy: box.y + box.height / 2, r: 8 };
  return [...bar(share, style, box), svg("circle", { ...thumb, ...paint(accentOf(style), "fill") })];
}

/** @param {boolean} checked @param {CSSStyleDeclaration} style @param {DOMRect} box */
function checkbox(checked, style, box) {
  const { x, y, width: side } = box;
  if (!checked)
    return [svg("rect", { ...frame(box, -0.5), rx: 2, fill: "none", ...paint(style.color, "stroke", 0.6) })];
  const d = `M${x + 0.2 * side} ${y + 0.5 * side}l${0.2 * side} ${0.22 * side}l${0.4 * side} ${-0.47 * side}`;
  return [
    svg("rect", { ...frame(box), rx: 2, ...paint(accentOf(style), "fill") }),
    svg("path", { d, fill: "none", "stroke-width": 2, ...paint(style.getPropertyValue("--page"), "stroke") }),
  ];
}

/** What is typed or chosen in a box. @param {string} words @param {CSSStyleDeclaration} style @param {DOMRect} box */
function entry(words, style, { left, right, y, height }, attributes = {}) {
  const start = left + pixels(style.borderLeftWidth) + pixels(style.paddingLeft);
  const end = right - pixels(style.borderRightWidth) - pixels(style.paddingRight);
  const anchor = { center: "middle", right: "end", end: "end" }[style.textAlign] ?? "start";
  const x = { middle: (start + end) / 2, end }[anchor] ?? start;
  return text(words, x, y + height / 2, style, { "text-anchor": anchor, ...attributes });
}

/** @param {HTMLSelectElement} select @param {CSSStyleDeclaration} style @param {DOMRect} box */
function menu(select, style, box) {
  const arrow = { d: `M${box.right - 13} ${box.y + box.height / 2 - 2}l4 4l4 -4`, "stroke-width": 2 };
  // An inner SVG cuts a long choice off before the arrow.
  const room = { ...frame(box), width: Math.max(box.width - 16, 0) };
  const words = entry(select.selectedOptions[0]?.text ?? "", style, box, { dx: 4 });
  return [
    svg("svg", { ...room, viewBox: Object.values(room).join(" ") }, words),
    svg("path", { ...arrow, fill: "none", ...paint(style.color, "stroke") }),
  ];
}

/** Null if the element is no such control. @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box @returns {Child[] | null} */
export function control(element, style, box) {
  if (element instanceof HTMLSelectElement) return menu(element, style, box);
  if (element instanceof HTMLProgressElement) return bar(Math.max(element.position, 0), style, box);
  if (!(element instanceof HTMLInputElement)) return null;
  if (element.type === "range") return slider(element, style, box);
  if (element.type === "checkbox") return checkbox(element.checked, style, box);
  return [entry(element.value || element.placeholder, style, box, { opacity: !element.value && 0.6 })];
}
