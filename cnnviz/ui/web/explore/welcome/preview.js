// A layer in small: a few of its maps, or its vector folded into a square.

import { paint, wipe } from "../../common/figures/heatmap.js";
import { div, el, range } from "../../common/page/dom.js";
import { paintInput } from "../input/seen.js";
import { isFolded } from "../network/blocks.js";
import { state } from "../state.js";

/** @import { LayerInfo } from "../../generated/replies.js" */
/** @import { LayerView } from "../../common/api/types.js" */

const MOST_CELLS = 56; // a side
const MOST_LAYERS = 20;

/** Whether the tour and the strip take a network a block at a time. They do if the picture does, or to stay short. */
export const goesByBlock = () => isFolded() || (state.network?.layers.length ?? 0) > MOST_LAYERS;

/**
 * Whoever shows it passes `views` to `need`, and calls `paint` for each frame.
 * @param {LayerInfo} layer @param {number} most How many maps there is room for.
 */
export function preview({ name, shape }, most) {
  const [isInput, hasMaps] = [name === "input", shape.length === 3];
  const count = hasMaps && !isInput ? Math.min(most, shape[0]) : 1;
  /** @type {LayerView} */
  const view = hasMaps ? { layer: name, count, side: MOST_CELLS } : { layer: name };
  const across = Math.ceil(Math.sqrt(shape[0]));
  const canvases = range(count).map(() => el("canvas", { class: "heatmap" }));
  const element = div(`preview ${count > 1 ? "several-maps" : ""}`, ...canvases);
  element.dataset.preview = name;
  return {
    element,
    views: isInput ? [] : [view], // the input is in every frame
    paint() {
      const maps = state.frame?.maps.get(view);
      for (const [i, canvas] of canvases.entries()) {
        if (isInput) paintInput(canvas);
        else if (maps) paint(canvas, maps.cells[i], hasMaps ? maps.width : across, "activation");
        else wipe(canvas);
      }
    },
  };
}
