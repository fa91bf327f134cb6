// The lines under a folded network, for skip connections that pass whole blocks.

import { svg, typeScale } from "../../common/page/dom.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */

const [SKIP_HEIGHT, SKIP_LEVELS] = [6, 5];

/** One runs below those that it spans. @param {NetworkInfo} network */
export function skipsBetween({ blocks, layers }) {
  const blockOf = new Map(blocks.flatMap((block, i) => block.layers.map((name) => [name, i])));
  /** @type {{from: number, to: number, level: number}[]} */
  const skips = [];
  for (const { name, inputs } of layers)
    for (const [from = -1, to = 0] of inputs.map((source) => [blockOf.get(source), blockOf.get(name)])) {
      if (to - from < 2 || skips.some((skip) => skip.from === from && skip.to === to)) continue;
      const below = skips.filter((skip) => skip.to > from).map(({ level }) => level + 1);
      skips.push({ from, to, level: Math.min(Math.max(0, ...below), SKIP_LEVELS - 1) });
    }
  return skips;
}

/** @param {ReturnType<typeof skipsBetween>[number]} skip From −1 is from the input. @param {HTMLElement[]} items */
export function skipLine({ from, to, level }, items) {
  const middle = (/** @type {HTMLElement | undefined} */ item) =>
    item ? item.offsetLeft + item.offsetWidth / 2 : 0;
  const [top, drop] = [items[to].offsetHeight, SKIP_HEIGHT * (level + 1.5) * typeScale()];
  const d = `M${middle(items[from]) + 4} ${top}v${drop}H${middle(items[to]) - 4}v${-drop}m-4 5l4 -5l4 5`;
  return svg("path", { class: "skip", d });
}

/** @param {ReturnType<typeof skipsBetween>} skips */
export const heightOf = (skips) =>
  skips.length ? SKIP_HEIGHT * (Math.max(...skips.map(({ level }) => level)) + 2) : 0;
