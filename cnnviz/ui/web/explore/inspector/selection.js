// Which cell is being inspected, and how that moves.

import { clamp } from "../../common/page/dom.js";
import { isFolded, stops } from "../network/blocks.js";
import { layerOf, state, update, watch } from "../state.js";

/** @import { Cell } from "../state.js" */

/** The cell on screen may lag behind the one asked for. @param {Cell | null} a @param {Cell | null} b */
export const isSame = (a, b) => a?.layer === b?.layer && String(a?.index) === String(b?.index);

/** @param {Cell} cell @param {Partial<typeof state>} more */
export function select(cell, more = {}) {
  // Where the input maps fill several pages, each cell opens on its own largest terms.
  const paged = state.explanation?.form === "convolution" && state.explanation.page;
  const kernel = cell.layer === state.cell?.layer && !paged ? state.kernel : null;
  update({
    cell,
    kernel,
    part: Number.POSITIVE_INFINITY,
    filling: false,
    walking: false,
    trail: [],
    ...more,
  });
}

/** The filter that made a cell's map, if one did. @param {Cell} cell */
export function filterOf({ layer, index }) {
  const maker = state.network && layerOf(state.network, layer).madeBy;
  return maker ? { layer: maker, index: index?.[0] ?? 0 } : null;
}

// However a cell comes to be pinned, the tabs about filters open on the one that made it.
watch(["cell", "pinned"], () => {
  const filter = state.pinned && state.cell && filterOf(state.cell);
  if (filter && (filter.layer !== state.filter?.layer || filter.index !== state.filter.index))
    update({ filter });
});

/** Go to the cell that made a term, remembering the way back. @param {Cell} cell */
export const follow = (cell) =>
  select(cell, { pinned: true, trail: state.cell ? [...state.trail, state.cell] : [] });

export function retrace() {
  const cell = state.trail.at(-1);
  if (cell) select(cell, { trail: state.trail.slice(0, -1) });
}

/** Stand on a layer during the walk. Its cell lies on the strongest path to the answer. @param {string} layer */
export const walkTo = (layer, block = state.block) =>
  select({ layer }, { walking: true, pinned: true, panel: "arithmetic", block });

/** At the input or, if a block is open, at its start. */
export function startWalk() {
  const open =
    isFolded() && stops().find(({ layer, open }) => layer !== "input" && open && open === state.block);
  walkTo(open ? open.layer : "input");
}

/** @param {number} by 1 or −1. */
export function walk(by) {
  const names = ["input", ...(state.network?.layers.map(({ name }) => name) ?? [])];
  const here = names.indexOf(state.cell?.layer ?? "");
  const ahead = stops().filter(({ layer }) => by * (names.indexOf(layer) - here) > 0);
  const next = ahead.at(by > 0 ? 0 : -1);
  if (next) walkTo(next.layer, next.open);
  return next !== undefined;
}

/** How far along the walk is, and the block that it stands on, if it goes by blocks. @param {string} layer */
export function stopAt(layer) {
  const all = stops();
  const at = all.findIndex((stop) => stop.layer === layer);
  return { count: at < 0 ? "" : `${at + 1} of ${all.length} · `, block: all[at]?.block };
}

/** Move through a map in reading order, or to another map. False at the end. @param {number} cells @param {number} maps */
export function slide(cells, maps = 0) {
  const { network, cell } = state;
  if (!network || !cell?.index) return false;
  const { shape } = layerOf(network, cell.layer);
  const [count, rows, columns] = shape.length === 3 ? shape : [1, 1, shape[0]];
  const [map, row, column] = shape.length === 3 ? cell.index : [0, 0, cell.index[0]];
  const at = row * columns + column + cells;
  if (at < 0 || at >= rows * columns) return false;
  const index =
    shape.length === 3 ? [clamp(map + maps, 0, count - 1), Math.floor(at / columns), at % columns] : [at];
  select({ layer: cell.layer, index }, { pinned: true, filling: state.filling, kernel: state.kernel });
  return true;
}

export const release = () =>
  update({ pinned: false, walking: false, filling: false, part: Number.POSITIVE_INFINITY });
