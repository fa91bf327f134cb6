// Part of the page as an SVG of plain shapes, text and pictures, which a slide program can open.

import { svg } from "../common/page/dom.js";
import { background, borders, clipShape, frame, outline, pixels, rectangle, rings } from "./boxes.js";
import { control } from "./controls.js";
import { drawing, gradients, picture } from "./pictures.js";
import { restyle, stage } from "./staging.js";
import { lines, listMarker } from "./text.js";

/** @import { Child } from "../common/page/dom.js" */

/**
 * CSS paints positioned elements after the rest, by z-index, within the nearest stacking context.
 * @typedef {object} Stacking
 * @property {{z: number, group: Element}[]} lifted
 * @property {string[]} clips Those between the context and the element in hand.
 */

const MARGIN = 12;

/** @param {Element} element @param {CSSStyleDeclaration} style */
const isLeftOut = (element, style) =>
  style.display === "none" ||
  style.visibility === "hidden" ||
  style.opacity === "0" ||
  style.position === "fixed" ||
  element.matches("dialog, details:not([open]) > :not(summary)");

/** @param {CSSStyleDeclaration} style */
const isStackingContext = (style) =>
  style.zIndex !== "auto" ||
  style.opacity !== "1" ||
  /layout|paint/.test(style.contain) ||
  [style.clipPath, style.rotate, style.translate].some((value) => value !== "none");

/** @param {HTMLElement} view @param {Element[]} widened @param {string} pageColour */
function convertView(view, widened, pageColour) {
  const defs = svg("defs");

  /** Whatever holds a widened row grows with it. @param {Element} element */
  function boxOf(element) {
    const box = element.getBoundingClientRect();
    box.width += Math.max(
      0,
      ...widened.filter((x) => element.contains(x)).map((x) => x.scrollWidth - x.clientWidth),
    );
    return box;
  }

  /** @param {Element} shape */
  function clipTo(shape) {
    const id = `clip${defs.childElementCount}`;
    defs.append(svg("clipPath", { id }, shape));
    return `url(#${id})`;
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {DOMRect} box @param {Stacking} stacking @returns {Child[]} */
  function contentOf(element, style, box, stacking) {
    if (element instanceof SVGElement) return [drawing(element, box)];
    if (
      element instanceof HTMLCanvasElement ||
      element instanceof HTMLImageElement ||
      element instanceof HTMLVideoElement
    )
      return [picture(element, style, box)];
    return (
      control(element, style, box) ??
      [...(element.shadowRoot ?? element).childNodes].flatMap((child) =>
        child instanceof Text
          ? lines(child, style)
          : [child instanceof Element ? place(child, stacking) : null],
      )
    );
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {Stacking | null} outer Null if it starts a context. */
  function convert(element, style, outer) {
    // A turned element is measured upright, and turned again in the picture.
    const degrees = pixels(style.rotate);
    const turnBack = degrees && element instanceof HTMLElement ? restyle(element, { rotate: "0deg" }) : null;
    const box = boxOf(element);
    const cuts = style.overflowX !== "visible" && style.display !== "inline";
    const margin = style.overflowX === "clip" ? pixels(style.getPropertyValue("overflow-clip-margin")) : 0;
    const clips = cuts ? [clipTo(rectangle(style, box, margin))] : [];
    const stacking = { lifted: outer?.lifted ?? [], clips: [...(outer?.clips ?? []), ...clips] };
    const content = contentOf(element, style, box, stacking);
    turnBack?.();

    const shape = clipShape(style, box);
    return svg(
      "g",
      {
        opacity: style.opacity !== "1" && style.opacity,
        "clip-path": shape && clipTo(shape),
        transform: turnBack && `rotate(${degrees} ${box.x + box.width / 2} ${box.y + box.height / 2})`,
      },
      background(style, box),
      gradients(style, box),
      ...rings(style, box),
      ...borders(style, box),
      listMarker(element, style, box),
      ...(cuts ? [svg("g", { "clip-path": clips[0] }, ...content)] : content),
      ...(outer ? [] : stacking.lifted.sort((a, b) => a.z - b.z).map(({ group }) => group)),
      outline(style, box),
    );
  }

  /** An element's group, unless it is left out or painted later. @param {Element} element @param {Stacking} stacking */
  function place(element, stacking) {
    const style = getComputedStyle(element);
    if (isLeftOut(element, style)) return null;
    const isContext = isStackingContext(style);
    if (!isContext && style.position === "static") return convert(element, style, stacking);
    const inner = svg("g");
    const group = stacking.clips.reduce((clipped, clip) => svg("g", { "clip-path": clip }, clipped), inner);
    stacking.lifted.push({ z: Number(style.zIndex) || 0, group }); // before its children, which lie above it
    inner.append(convert(element, style, isContext ? null : stacking));
    return null;
  }

  const whole = boxOf(view);
  const content = convert(view, getComputedStyle(view), null);
  const { width, height } = frame(whole, MARGIN);
  const [x, y] = [whole.x, whole.y].map((edge) => Math.floor(edge) - MARGIN); // on the screen's own pixels
  const size = { width: Math.ceil(width), height: Math.ceil(height) };
  return svg(
    "svg",
    {
      ...size,
      viewBox: [x, y, size.width, size.height].join(" "),
      "font-family": "Inter, sans-serif",
    },
    defs,
    svg("rect", { x, y, ...size, fill: pageColour }),
    content,
  );
}

/** @param {HTMLElement} view @param {string} pageColour */
export function asSvg(view, pageColour) {
  const { widened, undo } = stage(view);
  try {
    return convertView(view, widened, pageColour);
  } finally {
    undo();
  }
}
