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

/** @param {Heat} picture @param {Element[]} overlays */
export function pictureTile(picture, ...overlays) {
  const canvas = el("canvas", { class: "heatmap" });
  paintPicture(canvas, picture);
  const style = `aspect-ratio: ${picture.width} / ${picture.cells[0].length / picture.width}`;
  return el("div", { class: "tile picture-tile", style }, canvas, ...overlays);
}
