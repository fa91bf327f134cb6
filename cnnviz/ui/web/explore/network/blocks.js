// Finding one's way among a deep network's blocks.

import { createStore } from "../../common/page/store.js";
import { state, update, watch } from "../state.js";

/** @import { BlockInfo } from "../../generated/replies.js" */

export const folding = createStore({
  /** What the user has asked for, if anything. */
  chosen: /** @type {"blocks" | "all" | null} */ (null),
  /** Whether there is room for a column for every layer. */
  fits: false,
});

export function isFolded() {
  const { chosen, fits } = folding.state;
  return Boolean(state.network?.blocks.length) && (chosen ? chosen === "blocks" : !fits);
}

/** The block that passes a test, then its part that does, and so on. @param {(block: BlockInfo) => boolean} test @returns {BlockInfo[]} */
function descend(test, blocks = state.network?.blocks ?? []) {
  const block = blocks.find(test);
  return block ? [block, ...descend(test, block.parts)] : [];
}

/** A block, after the blocks that it is in. */
export const pathTo = (wanted = state.block) => descend(({ name }) => `${wanted}/`.startsWith(`${name}/`));

/** @param {string} layer */
export const blocksRound = (layer) => descend(({ layers }) => layers.includes(layer));

/** The layers whose maps are on screen. */
function layersShown() {
  const open = pathTo().at(-1);
  const inside = open?.parts.length ? open.parts.map(({ output }) => output) : (open?.layers ?? []);
  // A head that ends in boxes or a picture shows those, and not its cells.
  const { blocks = [], task } = state.network ?? {};
  const showsLast = task === "classes" || task === "segmentation";
  return [...blocks.slice(0, showsLast ? undefined : -1).map(({ output }) => output), ...inside];
}

/**
 * Where "Step through the network" stops: at each block of the level that is on screen, or else at each layer.
 * `open` is the block that is open at that stop.
 * @returns {{layer: string, block?: BlockInfo, open: string | null}[]}
 */
export function stops() {
  const path = pathTo();
  const depth = path.at(-1)?.parts.length === 0 ? Number.POSITIVE_INFINITY : path.length;
  /** @param {BlockInfo[]} blocks @param {number} level @param {string | null} open @returns {ReturnType<typeof stops>} */
  const among = (blocks, level, open) =>
    blocks.flatMap((block) => {
      if (level === depth) return [{ layer: block.output, block, open }];
      if (block.parts.length) return among(block.parts, level + 1, block.name);
      return block.layers.map((layer) => ({ layer, open: block.name }));
    });
  const { blocks = [], layers = [] } = state.network ?? {};
  const rest = isFolded() ? among(blocks, 0, null) : layers.map(({ name }) => ({ layer: name, open: null }));
  return [{ layer: "input", open: state.block }, ...rest];
}

/** However a cell comes to be pinned, its block opens if it would not be on screen otherwise. */
function reveal() {
  const { cell, pinned, walking } = state;
  const open = pinned && !walking && cell && isFolded() && blocksRound(cell.layer).at(-1);
  if (open && !layersShown().includes(cell.layer)) update({ block: open.name });
}

watch(["cell", "pinned"], reveal);
folding.watch(["chosen", "fits"], reveal);
