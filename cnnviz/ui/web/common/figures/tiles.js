// Rows of small heat maps.

import { div, el, range } from "../page/dom.js";
import { FULL } from "./colour.js";
import { paint, paintPhoto } from "./heatmap.js";

/** @import { Heat } from "../explanation/types.js" */
/** @typedef {Heat & {layer: string, total: number, planes: number, dense: boolean}} Filters */

/** A filter on a colour picture, as the patch that it likes best. Grey is zero. @param {HTMLCanvasElement} canvas @param {number[][]} planes @param {number} width */
export const paintColourFilter = (canvas, planes, width) =>
  paintPhoto(
    canvas,
    planes.map((plane) => plane.map((level) => (level + FULL) / 2)),
    width,
  );

/** @param {Heat & {planes?: number}} heat @param {import("./colour.js").Ramp} ramp */
export function tiles({ cells, width, planes = 1 }, ramp) {
  const all = range(cells.length / planes).map((i) => {
    const canvas = el("canvas", { class: "heatmap" });
    if (planes === 3) paintColourFilter(canvas, cells.slice(3 * i, 3 * i + 3), width);
    else paint(canvas, cells[i], width, ramp);
    return el("div", { class: "tile", style: `aspect-ratio: ${width} / ${cells[0].length / width}` }, canvas);
  });
  return div("tile-row", ...all);
}
