// The inspector's player: it steps by cell, by operation or, during the walk, by layer.

import { isForControl, player } from "../../common/controls/player.js";
import { el, isShown } from "../../common/page/dom.js";
import { onClicker } from "../../common/page/presenter.js";
import { layerOf, state, update, watch } from "../state.js";
import { isSame, release, select, slide, startWalk, walk } from "./selection.js";

const WALKING_PATIENCE = 15; // a sentence takes longer to read than a window does to slide

/** @param {HTMLElement} body Where the explanation is shown. */
export function stepping(body) {
  const by = el(
    "select",
    { "aria-label": "What a step is" },
    el("option", { value: "cell" }, "By cell"),
    el("option", { value: "part" }, "By operation"),
  );
  const partCount = () => body.querySelectorAll(".part").length;

  /** @param {number} direction */
  function move(direction) {
    if (state.walking) return walk(direction);
    const part =
      state.part > partCount() && direction > 0 ? 1 : Math.min(state.part, partCount()) + direction;
    if (by.value === "part" && part >= 1 && part <= partCount()) update({ part, pinned: true });
    else if (!slide(direction)) return false;
    else if (by.value === "part" && direction > 0) update({ part: 1 });
    update({ filling: true });
    return true;
  }

  /** A recording is too short for a whole map, so it starts at the pinned cell. */
  function rewind(recording = false) {
    const { cell, walking } = state;
    if (recording && !state.frame) throw new Error("There are no steps yet. Draw something first.");
    if (walking || !state.pinned) startWalk();
    else if (recording) update({ filling: true });
    else if (cell?.index)
      select(
        { ...cell, index: cell.index.length === 3 ? [cell.index[0], 0, 0] : [0] },
        { filling: true, pinned: true },
      );
  }

  function bookmark() {
    const { cell, kernel, part, filling, walking, trail, pinned } = state;
    return () => update({ cell, kernel, part, filling, walking, trail, pinned });
  }

  const ready = () => isSame(state.cell, state.explanation);
  const { element, pause } = player({
    move,
    rewind,
    bookmark,
    ready,
    patience: () => (state.walking ? WALKING_PATIENCE : by.value === "part" ? 4 : 1),
  });
  element.append(by);
  by.onchange = () => update({ part: by.value === "part" ? 1 : Number.POSITIVE_INFINITY });

  /** The clicker walks through the layers, or slides a pinned cell along its map. @param {number} direction */
  function press(direction) {
    pause();
    if (!state.pinned || state.panel !== "arithmetic") startWalk();
    else if (!move(direction)) release();
  }
  onClicker(() => body.isConnected, press);
  watch(["pinned", "panel"], () => (state.pinned && state.panel === "arithmetic") || pause());
  watch(["explanation"], () => state.explanation || pause());
  watch(["source", "steps"], () => update({ filling: false }));
  watch(["trail"], () => state.trail.length && pause());
  watch(["walking"], () => {
    by.hidden = state.walking;
  });

  addEventListener("keydown", (event) => {
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (isForControl(event) || !isShown(element) || !state.network || !state.pinned) return;
    if (event.key === "Escape") release();
    if (!down) return;
    event.preventDefault();
    const columns = layerOf(state.network, state.cell?.layer ?? "").shape[2] ?? 1;
    if (event.shiftKey) slide(0, down);
    else slide(down * columns);
  });
  return element;
}
