// The page's words as SVG text, each line where the browser put it.

import { svg } from "../common/page/dom.js";
import { paint, pixels } from "./boxes.js";

const BASELINE = 0.36; // below the middle of a line, in font sizes
const ELLIPSIS = 0.9; // its width, in font sizes

/** XML has no way to write a control character. @param {string} words */
const writable = (words) => words.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ");

/** @param {string} words @param {number} x @param {number} middle @param {CSSStyleDeclaration} style */
export function text(words, x, middle, style, attributes = {}) {
  const size = pixels(style.fontSize);
  const own = {
    x,
    y: middle + BASELINE * size,
    "font-family": style.fontFamily,
    "font-size": size,
    "font-weight": style.fontWeight,
    "font-style": style.fontStyle,
    "letter-spacing": pixels(style.letterSpacing) || null,
    "text-decoration": style.textDecorationLine !== "none" && style.textDecorationLine,
    style: `white-space: pre; font-variant-numeric: ${style.fontVariantNumeric}; font-variant-ligatures: ${style.fontVariantLigatures}`,
  };
  return svg("text", { ...own, ...paint(style.color, "fill"), ...attributes }, writable(words));
}

/** @param {Text} node @param {number} start @param {number} end */
function rangeOf(node, start, end) {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  return range;
}

/** Where each letter starts and ends. @param {Text} node @param {number} start @param {number} end */
const letters = (node, start, end) =>
  [...node.data.slice(start, end).matchAll(/\S\p{M}*/gu)].map(({ 0: letter, index }) => [
    start + index,
    start + index + letter.length,
  ]);

/** Where each line starts and ends, as the browser broke them. @param {Text} node @param {"x" | "y"} across */
function linesOf(node, across) {
  const pieces = [...node.data.matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
    const broken = rangeOf(node, index, index + word.length).getClientRects().length > 1;
    return broken ? letters(node, index, index + word.length) : [[index, index + word.length]];
  });
  /** @type {{start: number, end: number, at: number}[]} */
  const found = [];
  for (const [start, end] of pieces) {
    // After a break, WebKit gives the end of the line before as well.
    const [box, last] = [[...rangeOf(node, start, end).getClientRects()].at(-1), found.at(-1)];
    if (!box) continue;
    if (last && Math.abs(box[across] - last.at) < 3) last.end = end;
    else found.push({ start, end, at: box[across] });
  }
  return found;
}

/** Where text gives way to an ellipsis, if it does. @param {Text} node @param {"right" | "bottom"} side */
function cutOff(node, side) {
  let block = node.parentElement;
  while (block && getComputedStyle(block).display === "inline") block = block.parentElement;
  if (!block || getComputedStyle(block).textOverflow !== "ellipsis") return Number.POSITIVE_INFINITY;
  return (
    block.getBoundingClientRect()[side] - pixels(getComputedStyle(block).getPropertyValue(`padding-${side}`))
  );
}

/** @param {Text} node @param {CSSStyleDeclaration} style */
export function lines(node, style) {
  if (!node.data.trim() || paint(style.color, "fill").fill === "none") return [];
  const vertical = style.writingMode.startsWith("vertical");
  const side = vertical ? "bottom" : "right";
  const limit = cutOff(node, side);
  const boxOf = (/** @type {number} */ start, /** @type {number} */ end) =>
    rangeOf(node, start, end).getBoundingClientRect();

  return linesOf(node, vertical ? "x" : "y").map(({ start, end }) => {
    const box = boxOf(start, end);
    const length = vertical ? box.height : box.width;
    const [x, middle] = [box.x + (box.width - length) / 2, box.y + box.height / 2];
    const transform = vertical && `rotate(90 ${box.x + box.width / 2} ${middle})`;
    const line = node.data.slice(start, end);
    const words = style.whiteSpace.startsWith("pre") ? line : line.replace(/[ \n]+/g, " ");
    // With its length fixed, a number keeps to its cell even in a program that has another font.
    if (box[side] <= limit + 0.5) return text(words, x, middle, style, { transform, textLength: length });

    const room = limit - ELLIPSIS * pixels(style.fontSize);
    const kept = letters(node, start, end).findLast(([from, to]) => boxOf(from, to)[side] <= room)?.[1];
    const shortened = text(`${node.data.slice(start, kept ?? start)}…`, x, middle, style, { transform });
    shortened.append(svg("title", {}, writable(words)));
    return shortened;
  });
}

/** A list item's bullet or number, which is not among its nodes. @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function listMarker(element, style, box) {
  if (!(element instanceof HTMLLIElement) || style.display !== "list-item") return null;
  const size = pixels(style.fontSize);
  const middle = box.y + (pixels(style.lineHeight) || 1.2 * size) / 2;
  if (style.listStyleType === "disc")
    return svg("circle", {
      cx: box.x - 0.95 * size,
      cy: middle,
      r: 0.18 * size,
      ...paint(style.color, "fill"),
    });
  if (style.listStyleType !== "decimal") return null;
  const number = 1 + [...(element.parentElement?.children ?? [])].indexOf(element);
  return text(`${number}. `, box.x, middle, style, { "text-anchor": "end" });
}
