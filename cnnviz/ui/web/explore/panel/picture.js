// A picture in the network's input colours.

import { paint, paintPhoto } from "../../common/figures/heatmap.js";
import { el } from "../../common/page/dom.js";
import { state } from "../state.js";

/** @import { Heat } from "../../generated/replies.js" */

/** @param {HTMLCanvasElement} canvas @param {{cells: ArrayLike<number>[], width: number}} picture */
export function paintPicture(canvas, { cells, width }) {
  const { preparation, bgr } = state.network?.input ?? {};
  if (preparation === "photo") paintPhoto(canvas, bgr ? cells.toReversed() : cells, width);
  else paint(canvas, cells[0], width, "ink");
}

/** The style for something that lies over the input. @param {number[]} footprint Its top, left, height and width, in pixels. */
export function placeOnInput([top, left, height, width]) {
  const [, rows = 1, columns = 1] = state.network?.input.shape ?? [];
  return `top: ${(100 * top) / rows}%; left: ${(100 * left) / columns}%; height: ${(100 * height) / rows}%; width: ${(100 * width) / columns}%`;
}

/** @param {Heat} picture @param {Element[]} overlays */
export function pictureTile(picture, ...overlays) {
  const canvas = el("canvas", { class: "heatmap" });
  paintPicture(canvas, picture);
  const style = `aspect-ratio: ${picture.width} / ${picture.cells[0].length / picture.width}`;
  return el("div", { class: "tile picture-tile", style }, canvas, ...overlays);
}
