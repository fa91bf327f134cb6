// Pointing at cells: hover, click to pin, and the tip that shows the exact value.

import { placeOf } from "../../common/explanation/parts.js";
import { cellUnder } from "../../common/figures/heatmap.js";
import { div, el, onPointerMove, span } from "../../common/page/dom.js";
import { significant } from "../../common/text/format.js";
import { openFeature } from "../panel/gallery-state.js";
import { classesOf, layerOf, meaningOf, state, update, watch } from "../state.js";
import { filterOf, isSame, select } from "./selection.js";

/** @import { Cell } from "../state.js" */

/** @param {MouseEvent} event @returns {Cell | null} */
function cellAt(event) {
  const tile = event.target instanceof Element && event.target.closest("[data-layer]");
  if (!(tile instanceof HTMLElement) || !state.network || !state.frame) return null;
  const { layer = "", channel = 0, index, across } = tile.dataset;
  const { shape } = layerOf(state.network, layer);
  if (index) return { layer, index: [Number(index)] };
  if (!across) {
    const [row, column] = cellUnder(tile, event, shape[1], shape[2]);
    const winner = tile.matches(".segments") ? state.frame.segments?.winners[row * shape[2] + column] : null;
    return { layer, index: [winner ?? Number(channel), row, column] };
  }
  const [row, column] = cellUnder(tile, event, Math.ceil(shape[0] / Number(across)), Number(across));
  const at = row * Number(across) + column;
  return at < shape[0] ? { layer, index: [at] } : null;
}

/** A click means what the open tab makes of it. @param {Cell} cell */
function choose(cell) {
  const { network, panel } = state;
  if (!network) return;
  const layer = layerOf(network, cell.layer);
  const index = cell.index?.[0] ?? 0;
  const filter = filterOf(cell);
  if (panel === "why" && !network.segmented && classesOf(network, layer).length) update({ target: index });
  else if (panel === "excite" && cell.layer !== "input") openFeature(cell.layer, index);
  else if (panel === "edit" && filter) update({ filter });
  else
    select(cell, {
      panel: "arithmetic",
      pinned: !(panel === "arithmetic" && state.pinned && isSame(cell, state.cell)),
    });
  if (state.sheet) update({ sheet: null });
}

/** @param {HTMLElement} root */
export function listenForPointing(root) {
  const [place, value] = [span(""), el("b")];
  const tip = el("div", { class: "tip", hidden: true, "data-testid": "tip" }, div("", place), value);

  onPointerMove(root, (event) => {
    const hover = event.pointerType === "touch" || event.buttons ? null : cellAt(event);
    const flip = event.clientX > 0.75 * innerWidth;
    if (hover)
      tip.style.translate = `calc(${event.clientX}px ${flip ? "- 100% - 14px" : "+ 14px"}) ${event.clientY + 16}px`;
    if (isSame(hover, state.hover)) return;
    const inPanel = event.target instanceof Element && event.target.closest(".panel");
    if (hover && !state.pinned && !inPanel && state.panel === "arithmetic") select(hover, { hover });
    else update({ hover });
  });
  root.addEventListener("pointerleave", () => update({ hover: null }));
  // A click's own position is rounded to whole pixels, and may fall in the next cell.
  /** @type {Cell | null} */
  let pressed = null;
  root.addEventListener("pointerdown", (event) => {
    pressed = cellAt(event);
  });
  // A column is focusable for the keyboard's sake. Focused by a click, its ring would look like a selection.
  root.addEventListener("pointerup", () => {
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && focused.dataset.column) focused.blur();
  });
  // A double click counts once. Its first click may have opened a block, and put a map under the pointer.
  root.addEventListener("click", (event) => event.detail === 1 && pressed && choose(pressed));
  root.addEventListener("keydown", (event) => {
    const layer = event.target instanceof HTMLElement && event.target.dataset.column;
    if (layer && event.key === "Enter") choose({ layer });
  });

  watch(["hover", "pointed", "explanation"], () => {
    const { network, hover } = state;
    const found = hover && (state.pointed ?? (isSame(hover, state.explanation) ? state.explanation : null));
    if (found && network) {
      const layer = layerOf(network, found.layer);
      place.textContent = `${layer.label} · ${placeOf(layer, found.index, classesOf(network, layer))}${meaningOf(network, layer, found.index)}`;
      value.textContent = significant(found.value, 7);
    }
    // Only what is inside an open sheet can show above it.
    const front = root.querySelector("dialog[open]") ?? root;
    if (found && tip.parentNode !== front) front.append(tip);
    if (found || !hover) tip.hidden = !found;
  });
  return tip;
}
