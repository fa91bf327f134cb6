// Handles on a picture, to drag or to move with the arrow keys. And a wipe between two pictures.

import { placed } from "../common/figures/overlay.js";
import { clamp, div, el, pointerIn, span } from "../common/page/dom.js";
import { rounded } from "../common/text/format.js";
import { change, written } from "./state.js";

/** @import { Handle } from "../generated/replies.js" */

const NUDGE = 1 / 64;

/** @param {Handle} handle @param {number[]} to */
function move({ at, key, units, values = [], moves = [], track }, to) {
  if (track) {
    const [[x0, y0], [x1, y1]] = track;
    const along = ((to[0] - x0) * (x1 - x0) + (to[1] - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
    return change({ [key]: rounded(units * clamp(along, 0, 1), 2) });
  }
  const moved = values.map((point, i) =>
    point.map((value, axis) => rounded(value + (moves.includes(i) ? units * (to[axis] - at[axis]) : 0), 1)),
  );
  change({ [key]: written(moved) });
}

/** @param {Handle} handle */
export const handle = (handle) =>
  el("button", {
    type: "button",
    class: "plain handle",
    style: placed(handle.at),
    title: handle.label,
    "aria-label": `${handle.label}. Move it with the arrow keys.`,
    onpointerdown: (/** @type {any} */ event) => event.currentTarget.setPointerCapture(event.pointerId),
    /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
    onpointermove(event) {
      const { currentTarget, pointerId } = event;
      if (!currentTarget.hasPointerCapture(pointerId)) return;
      const { x, y, width, height } = pointerIn(/** @type {Element} */ (currentTarget.parentElement), event);
      move(handle, [clamp(x / width, 0, 1), clamp(y / height, 0, 1)]);
    },
    /** @param {KeyboardEvent} event */
    onkeydown(event) {
      const by = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!by) return;
      event.preventDefault();
      event.stopPropagation(); // or the player would step too
      move(
        handle,
        handle.at.map((share, axis) => share + NUDGE * by[axis]),
      );
    },
  });

let wipedTo = 50; // it changes no number, so it is not a setting

/** @param {HTMLElement} left @param {HTMLElement} right @param {string[]} titles */
export function wipe(left, right, titles) {
  /** @param {{target: HTMLInputElement}} event */
  function oninput({ target }) {
    wipedTo = target.valueAsNumber;
    target.parentElement?.style.setProperty("--wipe", `${wipedTo}%`);
  }
  const slider = el("input", {
    type: "range",
    value: wipedTo,
    oninput,
    "aria-label": `Wipe between ${titles.join(" and ")}`,
  });
  return div(
    "figure",
    el("h3", { class: "ends" }, span("", `‹ ${titles[0]}`), span("", `${titles[1]} ›`)),
    el("div", { class: "wipe", style: `--wipe: ${wipedTo}%` }, left, right, slider),
  );
}
