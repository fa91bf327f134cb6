// The two maps beside the arithmetic: the one read, with the window on it, and the one made.

import { openChannel } from "../../common/explanation/convolution.js";
import { paint } from "../../common/figures/heatmap.js";
import { regionOf, unfilled, windowMarks } from "../../common/figures/marks.js";
import { div, el } from "../../common/page/dom.js";
import { paintInput } from "../input/seen.js";
import { need, state } from "../state.js";

/** @import { CellExplanation, LayerInfo } from "../../generated/replies.js" */
/** @import { LayerView } from "../../common/api/types.js" */
/** @import { Context } from "../../common/explanation/types.js" */

/** One map from the frame, whichever part of the page asked for it. @param {string} layer @param {number} channel */
function inFrame(layer, channel) {
  for (const [view, { channels, cells, width }] of state.frame?.maps ?? []) {
    if (view.layer === layer && channels.includes(channel))
      return { cells: cells[channels.indexOf(channel)], width };
  }
  return null;
}

/** @param {string} title @param {string} className @param {LayerInfo} layer @param {number} channel @param {Element[]} marks @param {LayerView[]} missing */
function figure(title, className, { name, shape }, channel, marks, missing) {
  const [canvas, map] = [el("canvas", { class: "heatmap" }), inFrame(name, channel)];
  if (name === "input") paintInput(canvas, channel);
  else if (map) paint(canvas, map.cells, map.width, "activation");
  else missing.push({ layer: name, channels: [channel], side: 256 });
  const longer = Math.max(shape[1], shape[2]);
  const style = `width: calc(5 * var(--row) * ${shape[2] / longer}); height: calc(5 * var(--row) * ${shape[1] / longer})`;
  const tile = el(
    "div",
    { class: "tile", style, "data-layer": name, "data-channel": channel },
    canvas,
    ...marks,
  );
  return div(className, el("h3", {}, title), tile);
}

/** @param {CellExplanation} explanation @param {Context} context */
export function mapsFor(explanation, { layer, sources, kernel }) {
  const { index, reads } = explanation;
  /** @type {LayerView[]} */
  const missing = [];
  let [read, made] = /** @type {(HTMLElement | null)[]} */ ([null, null]);
  // Of maps and the gate that multiplies them, show the maps.
  const areas = sources.map(({ shape: [, rows = 0, columns = 0] }) => rows * columns);
  const largest = areas.indexOf(Math.max(...areas));
  const [source, region] = [sources[largest], reads[largest]];
  if (region?.length === 3) {
    const [[first, count], ...window] = region;
    const own = index[0] >= first && index[0] < first + count ? index[0] : first;
    const channel =
      explanation.form === "convolution"
        ? first + openChannel(explanation, kernel).kernel
        : explanation.form === "dense"
          ? explanation.terms[0].index
          : own;
    const size = source.shape.slice(1);
    // A normalization reads a whole map, and is about one cell of it.
    const isAboutOne =
      explanation.form === "formula" &&
      "x" in explanation.given &&
      size[0] * size[1] > 1 &&
      window.every(([, length], axis) => length === size[axis]);
    const marks = [window, ...(isAboutOne && index.length === 3 ? [regionOf(index.slice(1))] : [])].flatMap(
      (box) => windowMarks(box, size),
    );
    read = figure(source.label, "map-read", source, channel, marks, missing);
  }
  if (index.length === 3) {
    const [[channel, ...cell], size] = [index, layer.shape.slice(1)];
    const marks = [...(state.filling ? [unfilled(cell, size)] : []), ...windowMarks(regionOf(cell), size)];
    made = figure(
      state.filling ? "Map, so far" : layer.name === "input" ? "Input" : "Feature map",
      "map-made",
      layer,
      channel,
      marks,
      missing,
    );
  }
  // Keep the last one asked for too, since it may be the other of these two.
  const asked = state.views.inspector ?? [];
  const fresh = missing.filter((view) => !asked.some((old) => JSON.stringify(old) === JSON.stringify(view)));
  if (fresh.length) queueMicrotask(() => need("inspector", [...asked.slice(-2), ...fresh]));
  return [read, made];
}
