// A layer's feature maps. They share one canvas, since a canvas each is too much to composite every frame.

import { paint } from "../../common/figures/heatmap.js";
import { el, fill, range, set, typeScale } from "../../common/page/dom.js";
import { MAX_MAP_SIDE } from "../../generated/limits.js";
import { layerOf, state } from "../state.js";
import { tile, tileGrid } from "./columns.js";

/** @import { LayerView } from "../../common/api/types.js" */
/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

const MOST_CELLS = 80; // a side, in the overview. A fine screen would ask for four times the bytes

/** @param {Plan} plan @param {number[]} [channels] These maps, in place of the most varied. @returns {Required<Omit<Column, "caption">>} */
export function mapsColumn(plan, channels) {
  const side = Math.ceil(Math.max(plan.width, plan.height) * typeScale() * devicePixelRatio);
  const view = {
    layer: plan.layer.name,
    count: plan.shown,
    channels,
    side: Math.min(side, channels ? MAX_MAP_SIDE : MOST_CELLS),
  };
  /** @type {HTMLElement[]} */
  let tiles = [];
  const [canvas, stack] = [el("canvas", { class: "maps" }), el("canvas")];
  const body = tileGrid(plan, []);
  /** Where each tile is on the canvas. @type {number[][]} */
  let places = [];

  function paintMaps() {
    const maps = state.frame?.maps.get(view);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    for (const [i, each] of tiles.entries())
      set(each, "data-channel", String((maps?.channels ?? channels)?.[i] ?? i));
    body.classList.toggle("painted", Boolean(maps));
    context.clearRect(0, 0, canvas.width, canvas.height);
    if (!maps) return;
    // The maps lie end to end in the frame, so they are coloured in one go and then dealt out.
    const { cells, height, width } = maps;
    paint(
      stack,
      new Int8Array(cells[0].buffer, cells[0].byteOffset, cells.length * height * width),
      width,
      "activation",
    );
    context.imageSmoothingEnabled = false;
    for (const [i, [x, y, across, down]] of places.entries())
      context.drawImage(stack, 0, i * height, width, height, x, y, across, down);
  }

  const resized = new ResizeObserver(() => {
    const whole = body.getBoundingClientRect();
    const pixels = (/** @type {number} */ length) => Math.round(length * devicePixelRatio);
    [canvas.width, canvas.height] = [pixels(whole.width), pixels(whole.height)];
    places = tiles
      .map((each) => each.getBoundingClientRect())
      .map(({ left, top, width, height }) => [left - whole.left, top - whole.top, width, height].map(pixels));
    paintMaps();
  });

  /** @param {boolean} near */
  function setNear(near) {
    tiles = near ? range(plan.shown).map(() => tile(plan)) : [];
    fill(body, near && canvas, ...tiles);
    if (near) resized.observe(body);
    else {
      resized.disconnect();
      canvas.width = 0; // which frees its pixels
    }
  }
  return { body, view, paint: paintMaps, setNear };
}

/**
 * A wide layer shows only some maps. The inspected one and the edited ones must be among them, in each layer that
 * shows the same maps. Returns whether one of them is not on screen yet.
 * @param {Column[]} columns
 */
export function includeChosen(columns) {
  const { network, cell, edits, filter, panel, frame } = state;
  if (!network) return false;
  const chosen = [
    ...(cell?.index?.length === 3 ? [{ layer: cell.layer, index: cell.index[0] }] : []),
    ...(filter && (panel === "edit" || panel === "excite") ? [filter] : []),
    ...edits.map(({ layer, filter }) => ({ layer, index: filter })).reverse(),
  ];
  let missing = false;
  for (const { view } of columns) {
    if (!view?.count) continue;
    const { ranker, shape } = layerOf(network, view.layer);
    if (view.count >= shape[0]) continue;
    const own = chosen.filter(({ layer }) => layerOf(network, layer).ranker === ranker);
    view.including = [...new Set(own.map(({ index }) => index))].slice(0, view.count);
    const shown = frame?.maps.get(view)?.channels ?? [];
    missing ||= view.including.some((channel) => !shown.includes(channel));
  }
  return missing;
}
