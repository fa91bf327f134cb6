// Rows of small heat maps.

import { FULL } from "../../generated/limits.js";
import { div, el, range } from "../page/dom.js";
import { paint, paintPhoto } from "./heatmap.js";

/** @import { Heat, Ramp } from "../../generated/replies.js" */

/** A filter on a colour picture, as the patch that it likes best. Grey is zero. @param {HTMLCanvasElement} canvas @param {number[][]} planes @param {number} width */
export const paintColourFilter = (canvas, planes, width) =>
  paintPhoto(
    canvas,
    planes.map((plane) => plane.map((level) => (level + FULL) / 2)),
    width,
  );

/** @param {Heat & {planes?: number}} heat @param {Ramp} ramp */
export function tiles({ cells, width, planes = 1 }, ramp) {
  const all = range(cells.length / planes).map((i) => {
    const canvas = el("canvas", { class: "heatmap" });
    if (planes === 3) paintColourFilter(canvas, cells.slice(3 * i, 3 * i + 3), width);
    else paint(canvas, cells[i], width, ramp);
    return el("div", { class: "tile", style: `aspect-ratio: ${width} / ${cells[0].length / width}` }, canvas);
  });
  return div("tile-row", ...all);
}
