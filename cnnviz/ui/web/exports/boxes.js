// What CSS paints around an element's content, as SVG shapes: background, borders, rings and outline.

import { el, svg } from "../common/page/dom.js";

const probe = /** @type {CanvasRenderingContext2D} */ (
  el("canvas", { width: 1, height: 1 }).getContext("2d", { willReadFrequently: true })
);

/** Any CSS colour, in a form that old programs know. @param {string} colour @param {"fill" | "stroke"} use */
export function paint(colour, use, opacity = 1) {
  probe.clearRect(0, 0, 1, 1);
  probe.fillStyle = colour;
  probe.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = probe.getImageData(0, 0, 1, 1).data;
  return {
    [use]: alpha ? `rgb(${red},${green},${blue})` : "none",
    [`${use}-opacity`]: ((opacity * alpha) / 255).toFixed(2),
  };
}

/** A box's attributes, grown on every side. @param {DOMRect} box @param {number} by */
export const frame = ({ x, y, width, height }, by = 0) => ({
  x: x - by,
  y: y - by,
  width: Math.max(width + 2 * by, 0),
  height: Math.max(height + 2 * by, 0),
});

/** A CSS length in pixels. @param {string} css @param {number} whole What a percentage is of. */
export const pixels = (css, whole = 0) =>
  (Number.parseFloat(css) || 0) * (css.endsWith("%") ? whole / 100 : 1);

/** Split a CSS list at the commas that are outside brackets. @param {string} css */
export const listed = (css) =>
  (css.match(/(?:[^,()]|\((?:[^()]|\([^()]*\))*\))+/g) ?? []).map((item) => item.trim());

/** @param {CSSStyleDeclaration} style @param {DOMRect} box */
export const radiusOf = (style, { width, height }) =>
  Math.min(pixels(style.borderTopLeftRadius, width), width / 2, height / 2);

/** An element's rounded rectangle. @param {CSSStyleDeclaration} style @param {DOMRect} box @param {number} by How far outside its edge. */
export function rectangle(style, box, by = 0, attributes = {}) {
  const radius = radiusOf(style, box);
  return svg("rect", { ...frame(box, by), rx: radius > 0 && Math.max(radius + by, 0), ...attributes });
}

/** @param {string} colour @param {number} width @param {string} kind */
const stroke = (colour, width, kind = "solid") => ({
  fill: "none",
  ...paint(colour, "stroke"),
  "stroke-width": width,
  "stroke-dasharray": kind === "dashed" && `${3 * width} ${2 * width}`,
});

/** @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function background(style, box) {
  const colour = paint(style.backgroundColor, "fill");
  return colour.fill !== "none" && rectangle(style, box, 0, colour);
}

/** The shadows that are sharp rings. Soft ones are left out. @param {CSSStyleDeclaration} style @param {DOMRect} box */
export const rings = (style, box) =>
  listed(style.boxShadow).map((shadow) => {
    const [, colour, spread, inset] = shadow.match(/^(.+) 0px 0px 0px ([\d.]+)px( inset)?$/) ?? [];
    const width = Number(spread);
    return width > 0 && rectangle(style, box, (inset ? -width : width) / 2, stroke(colour, width));
  });

/** @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function borders(style, box) {
  const sides = ["top", "right", "bottom", "left"].map((side) => ({
    width: pixels(style.getPropertyValue(`border-${side}-width`)),
    colour: style.getPropertyValue(`border-${side}-color`),
  }));
  const [top, right, bottom, left] = sides.map(({ width }) => width);
  if (sides.every(({ width, colour }) => width === top && colour === sides[0].colour))
    return [top > 0 && rectangle(style, box, -top / 2, stroke(sides[0].colour, top, style.borderTopStyle))];

  // Each side is a trapezium between the outer corners and the inner ones.
  /** @param {number} x0 @param {number} y0 @param {number} x1 @param {number} y1 */
  const corners = (x0, y0, x1, y1) => [`${x0},${y0}`, `${x1},${y0}`, `${x1},${y1}`, `${x0},${y1}`];
  const outer = corners(box.left, box.top, box.right, box.bottom);
  const inner = corners(box.left + left, box.top + top, box.right - right, box.bottom - bottom);
  return sides.map(({ width, colour }, i) => {
    const points = [outer[i], outer[(i + 1) % 4], inner[(i + 1) % 4], inner[i]].join(" ");
    return width > 0 && svg("polygon", { points, ...paint(colour, "fill") });
  });
}

/** @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function outline(style, box) {
  const width = style.outlineStyle === "none" ? 0 : pixels(style.outlineWidth);
  const by = pixels(style.outlineOffset) + width / 2;
  return width > 0 && rectangle(style, box, by, stroke(style.outlineColor, width, style.outlineStyle));
}

/** The shape of an element's `clip-path`, if it has one. @param {CSSStyleDeclaration} style @param {DOMRect} box */
export function clipShape({ clipPath }, { x, y, width, height }) {
  const lengths = clipPath.match(/-?[\d.]+(%|px)/g) ?? [];
  if (clipPath.startsWith("polygon")) {
    const points = lengths.map((length, i) =>
      i % 2 ? y + pixels(length, height) : x + pixels(length, width),
    );
    return svg("polygon", { points });
  }
  if (!clipPath.startsWith("inset")) return null;
  const [top = "0", right = top, bottom = top, left = right] = lengths;
  const [across, down] = [pixels(left, width), pixels(top, height)];
  const size = [width - across - pixels(right, width), height - down - pixels(bottom, height)];
  return svg("rect", frame(new DOMRect(x + across, y + down, ...size)));
}
