// Where the gallery of what excites each channel stands, and how it follows the rest of the page.

import { createStore } from "../../common/page/store.js";
import { pathTo } from "../network/blocks.js";
import { layerOf, state, update, watch } from "../state.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */

/** @typedef {{layer: string, label: string}} Stage A layer, or the block that ends in it. */

const FEW_CONVOLUTIONS = 8;

const OVERVIEW = {
  /** The layer whose channels are shown. With none, a few channels of every stage are. */
  layer: /** @type {string | null} */ (null),
  /** A channel on the page, or the one that is open. */
  index: 0,
  open: false,
  /** Where the overview stood, if the open channel was chosen there. */
  cameFrom: /** @type {number | null} */ (null),
};

export const { state: gallery, update: go, watch: watchGallery } = createStore({ ...OVERVIEW });

/** @param {NetworkInfo} network */
export const scoresOf = ({ classes, layers }) =>
  classes.length ? layers[layers.length - 1].inputs[0] : null;

/** A ReLU's or a pool's gallery is that of the filters before it. @param {NetworkInfo} network @param {string} name */
function ownerOf(network, name) {
  const [scores, last] = [scoresOf(network), network.layers[network.layers.length - 1]];
  return scores && name === last.name ? scores : (layerOf(network, name).madeBy ?? name);
}

/** From first to last: the blocks, or a small network's convolutions, and then the classes. @param {NetworkInfo} network @returns {Stage[]} */
export function stagesOf(network) {
  const scores = scoresOf(network);
  const convolutions = network.layers.filter(({ filterShape }) => filterShape);
  const stages =
    network.blocks.length && convolutions.length > FEW_CONVOLUTIONS
      ? network.blocks.map(({ output, label }) => ({ layer: ownerOf(network, output), label }))
      : convolutions.map(({ name, label }) => ({ layer: name, label }));
  const withMaps = stages.filter(
    ({ layer }, i) =>
      layer !== scores && layer !== stages[i - 1]?.layer && layerOf(network, layer).shape.length === 3,
  );
  return scores ? [...withMaps, { layer: scores, label: "Classes" }] : withMaps;
}

/** Show one channel large or, with no index, its layer's gallery. @param {string} name @param {number} [index] */
export function openFeature(name, index) {
  const { network } = state;
  if (!network || name === "input") return;
  const layer = ownerOf(network, name);
  const cameFrom = gallery.layer === null ? gallery.index : gallery.cameFrom;
  // The network rings that filter's map, and "Edit filters" opens on it.
  if (index !== undefined && layerOf(network, layer).filterShape) update({ filter: { layer, index } });
  const open = index !== undefined;
  go({ layer, index: index ?? 0, open, cameFrom: open ? cameFrom : null });
}

export const closeFeature = () =>
  go(gallery.cameFrom === null ? { open: false } : { ...OVERVIEW, index: gallery.cameFrom });

/** What a link needs to come back here. */
export const galleryLink = () => ({
  layer: gallery.layer ?? undefined,
  cell:
    state.network && gallery.layer && gallery.open
      ? layerOf(state.network, gallery.layer)
          .shape.map((length, axis) => (axis ? Math.floor(length / 2) : gallery.index))
          .join(",")
      : undefined,
});

/** @type {Partial<typeof state>} */
let seen = {};

function followPage() {
  const { network, panel, filter, cell, pinned, block } = state;
  const before = seen;
  const here = panel === "excite";
  // What is pinned or opened in another tab is caught up with when this one is shown.
  seen = { ...seen, network, panel, filter, ...(here && { cell: pinned ? cell : null, block }) };
  if (!network) return;
  if (network !== before.network) {
    const kept = network.layers.find(({ name }) => name === gallery.layer);
    if (network.model !== before.network?.model || !kept || gallery.index >= kept.shape[0]) go(OVERVIEW);
  }
  if (!here) return;
  const opened = block === before.block ? undefined : pathTo(block).at(-1);
  if (pinned && cell && cell !== before.cell) openFeature(cell.layer, cell.index?.[0]);
  else if (opened && !opened.layers.includes(gallery.layer ?? "")) openFeature(opened.output);
  else if (filter && (before.panel === "edit" || (filter !== before.filter && network === before.network)))
    go({ layer: filter.layer, index: filter.index, open: true });
}

// Pinning a cell also chooses its filter and opens its block, so wait until all that has happened.
watch(["network", "panel", "filter", "cell", "pinned", "block"], () => queueMicrotask(followPage));
