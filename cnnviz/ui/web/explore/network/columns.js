// The columns of heat maps: vectors, and the first layer's filters.

import { post } from "../../common/api/server.js";
import { levelOf } from "../../common/figures/colour.js";
import { heatmap, paint, wipe } from "../../common/figures/heatmap.js";
import { paintColourFilter } from "../../common/figures/tiles.js";
import { div, el, range, rem } from "../../common/page/dom.js";
import { complain, state, subject, update } from "../state.js";
import { isColourFilter, tilesInFilter } from "./layout.js";

/** @import { Filter, LayerInfo } from "../../generated/replies.js" */
/** @import { LayerView } from "../../common/api/types.js" */
/** @import { Plan } from "./layout.js" */

/**
 * @typedef {object} Column
 * @property {HTMLElement} body
 * @property {HTMLElement} [caption] The line under its title, if it writes that itself.
 * @property {LayerView} [view] What it needs in each frame.
 * @property {() => void} paint
 * @property {(near: boolean) => void} [setNear] Far from the screen it holds nothing, since a network may have thousands.
 */

/** @param {Plan} plan @param {HTMLElement[]} tiles */
export const tileGrid = ({ across, shown, height }, tiles) =>
  el(
    "div",
    {
      class: "tiles",
      style: `--across: ${across}; --down: ${Math.ceil(shown / across)}; --height: ${rem(height)}`,
    },
    ...tiles,
  );

/** @param {Plan} plan @param {HTMLElement} [content] */
export const tile = ({ layer, width, height }, content) =>
  el(
    "div",
    { class: "tile", "data-layer": layer.name, style: `width: ${rem(width)}; height: ${rem(height)}` },
    content,
  );

/** A vector, folded into a strip and read like text. @param {Plan} plan @returns {Column} */
export function vectorColumn(plan) {
  const view = { layer: plan.layer.name };
  const canvas = el("canvas", { class: "heatmap" });
  const strip = tile(plan, canvas);
  strip.dataset.across = String(plan.across);
  return {
    body: div("strip", strip),
    view,
    paint() {
      const maps = state.frame?.maps.get(view);
      if (maps) paint(canvas, maps.cells[0], plan.across, "activation");
      else wipe(canvas);
    },
  };
}

/** One heat map for each channel that a filter reads. @param {LayerInfo} layer @param {Filter} filter */
export function kernelTiles(layer, { weights }) {
  const [kernels, rows, columns] = layer.filterShape ?? [];
  return range(kernels).map((kernel) => {
    const values = weights.slice(kernel * rows * columns, (kernel + 1) * rows * columns);
    const attributes = {
      class: "tile kernel",
      style: `aspect-ratio: ${columns} / ${rows}`,
    };
    return el("div", attributes, heatmap(values, columns, "weight", layer.weightLimit));
  });
}

/** A filter's red, green and blue kernels as one picture. @param {LayerInfo} layer @param {Filter} filter */
export function colourTile({ filterShape, weightLimit }, { weights }) {
  const [, rows, columns] = filterShape ?? [];
  const [canvas, levels] = [el("canvas", { class: "heatmap" }), weights.map((x) => levelOf(x, weightLimit))];
  paintColourFilter(
    canvas,
    (state.network?.input.bgr ? [2, 1, 0] : [0, 1, 2]).map((i) =>
      levels.slice(i * rows * columns, (i + 1) * rows * columns),
    ),
    columns,
  );
  return el("div", { class: "tile kernel", style: `aspect-ratio: ${columns} / ${rows}` }, canvas);
}

/** Each filter, beside the map that it makes. @param {Plan} plan @param {LayerView} mapsView @returns {Column} */
export function filtersColumn(plan, mapsView) {
  const { layer } = plan;
  const kernel = Math.floor(Math.min(0.72 * plan.width, plan.height));
  const style = `height: ${rem(plan.height)}; --tile: ${rem(plan.width)}; --kernel: ${rem(kernel)}`;
  const slots = range(plan.shown).map(() => el("div", { class: "filter", style }));
  /** @type {Filter[]} */
  let filters = [];
  /** @type {typeof state.edits | null} */
  let fetchedFor = null;
  let painted = "";

  function paintFilters() {
    if (fetchedFor !== state.edits) fetchFilters().catch(complain);
    const channels = state.frame?.maps.get(mapsView)?.channels ?? range(plan.shown);
    const wanted = `${channels} in ${state.theme}`;
    if (wanted === painted || filters.length === 0) return;
    painted = wanted;
    for (const [i, channel] of channels.entries()) {
      slots[i].dataset.filter = String(channel);
      for (const old of slots[i].querySelectorAll(".kernel")) old.remove();
      const filter = filters[channel];
      slots[i].prepend(...(isColourFilter(layer) ? [colourTile(layer, filter)] : kernelTiles(layer, filter)));
    }
  }

  async function fetchFilters() {
    const asked = subject();
    fetchedFor = asked.edits;
    const fetched = [];
    while (fetched.length < layer.shape[0]) {
      fetched.push(
        ...(await post("filters", { ...asked, layer: layer.name, first: fetched.length })).filters,
      );
    }
    if (fetchedFor !== asked.edits) return;
    [filters, painted] = [fetched, ""];
    paintFilters();
  }

  for (const [i, slot] of slots.entries()) {
    slot.dataset.filter = String(i);
    slot.title = "Edit this filter";
    slot.onclick = () => openFilter(layer, Number(slot.dataset.filter));
  }
  const body = tileGrid(plan, slots);
  body.dataset.filters = layer.name;
  body.style.setProperty("--kernels", String(tilesInFilter(layer)));
  return { body, paint: paintFilters };
}

/** @param {LayerInfo} layer @param {number} index @param {number} [kernel] Which of its kernels to open. */
export const openFilter = (layer, index, kernel) =>
  update({
    filter: { layer: layer.name, index, kernel },
    panel: state.panel === "excite" ? "excite" : "edit",
    sheet: null,
  });
