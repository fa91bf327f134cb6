// Marks on the network: the inspected cell, the cells that it reads, and its receptive field.

import { regionOf, unfilled, windowMarks } from "../../common/figures/marks.js";
import { div } from "../../common/page/dom.js";
import { narrow } from "../network/layout.js";
import { layerOf, state, watch } from "../state.js";

/** @import { LayerInfo, Located } from "../../generated/replies.js" */

/** @param {HTMLElement} root */
export function highlight(root) {
  /** @type {Element[]} */
  let added = [];
  let drawnFor = "";

  /** @param {Element} tile @param {Element[]} marks */
  function add(tile, ...marks) {
    tile.append(...marks);
    added.push(...marks);
  }

  /** @param {string} selector @returns {HTMLElement[]} */
  const all = (selector) =>
    [...root.querySelectorAll(`:is(.network, .seen) ${selector}`)].filter((x) => x instanceof HTMLElement);

  /** @param {string} layer @param {number} [channel] */
  const tilesOf = (layer, channel) =>
    all(`[data-layer="${CSS.escape(layer)}"]${channel === undefined ? "" : `[data-channel="${channel}"]`}`);

  /** @param {LayerInfo} layer @param {number[][]} region @param {string} className */
  function markRegion({ name, shape }, [[first, count], ...window], className) {
    for (const tile of tilesOf(name)) {
      const { channel, index, across } = tile.dataset;
      const own = Number(channel ?? index ?? first);
      if (own < first || own >= first + count) continue;
      if (window.length) add(tile, ...windowMarks(window, shape.slice(1), className));
      else if (across && count === 1) {
        const cell = [Math.floor(first / Number(across)), first % Number(across)];
        add(
          tile,
          ...windowMarks(regionOf(cell), [Math.ceil(shape[0] / Number(across)), Number(across)], className),
        );
      } else add(tile, div(`mark whole ${className}`));
    }
  }

  /** @param {string} layer @param {number} channel */
  function ring(layer, channel) {
    const filter = all(`[data-filters="${CSS.escape(layer)}"] [data-filter="${channel}"]`);
    for (const tile of [...tilesOf(layer, channel), ...filter]) add(tile, div("mark whole"));
  }

  function draw() {
    const { network, explanation, pointed, filling, filter, panel, edits, frame, views, walking } = state;
    const places = [explanation, pointed].map((cell) => cell && [cell.layer, cell.index]);
    const shown = frame && [
      [...frame.maps.values()].map(({ channels }) => channels),
      frame.prediction?.classes,
    ];
    const wanted = JSON.stringify([places, filling, filter, panel, edits, shown, views.network, walking]);
    if (!network || (wanted === drawnFor && added.every((mark) => mark.isConnected))) return;
    drawnFor = wanted;
    for (const mark of added) mark.remove();
    added = [];

    /** @param {Located} cell @param {string} className */
    const markCell = ({ layer: name, index, sources, reads, field }, className) => {
      const layer = layerOf(network, name);
      markRegion(layer, regionOf(index), `own ${className}`);
      for (const [i, region] of reads.entries())
        markRegion(layerOf(network, sources[i]), region, `reads ${className}`);
      if (field && !sources.includes("input"))
        markRegion(layerOf(network, "input"), field, `field ${className}`);
    };
    if (explanation) {
      const [channel, ...cell] = explanation.index;
      const size = layerOf(network, explanation.layer).shape.slice(1);
      if (filling && cell.length)
        for (const tile of tilesOf(explanation.layer, channel)) add(tile, unfilled(cell, size));
      if (cell.length) ring(explanation.layer, channel);
      markCell(explanation, "");
    }
    if (pointed) markCell(pointed, "pointed");
    if (filter && (panel === "edit" || panel === "excite")) ring(filter.layer, filter.index);
    for (const edit of edits)
      for (const tile of tilesOf(edit.layer, edit.filter)) add(tile, div("badge", edit.off ? "off" : "edit"));

    // During the walk, the layers not yet reached stand back.
    const reached = network.layers.findIndex(({ name }) => name === explanation?.layer);
    for (const column of all(walking ? ".column" : ".ahead"))
      column.classList.toggle(
        "ahead",
        walking && explanation !== null && Number(column.dataset.position) > reached,
      );
  }

  // On a phone the panel covers the lower half of the screen, so bring the cell above it. A deep network scrolls.
  let followed = { layer: "", index: "" };
  function keepInView() {
    const layer = (state.pinned && state.explanation?.layer) || "";
    const index = String(state.explanation?.index);
    const column = all(`[data-column="${CSS.escape(layer)}"]`).at(-1);
    if (narrow.matches) {
      if (layer !== followed.layer) (all(".mark.own").at(-1) ?? column)?.scrollIntoView({ block: "start" });
    } else if (!state.hover && (layer !== followed.layer || index !== followed.index))
      column?.scrollIntoView({ block: "nearest", inline: "center" });
    followed = { layer, index };
  }

  watch(["explanation", "pointed", "filling", "filter", "panel", "edits", "frame", "views", "walking"], draw);
  watch(["explanation", "pinned"], keepInView);
}
