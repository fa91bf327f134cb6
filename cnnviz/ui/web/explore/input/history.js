// What the pad held before, for Undo. It outlives a reload, since a link may have replaced a drawing.

import { recall, remember } from "../../common/page/storage.js";
import { state, update, watch } from "../state.js";
import { fitted } from "./fitting.js";

/** @import { Source } from "../state.js" */

const DEPTH = 100;
const STORAGE_KEY = "cnnviz-explore-undo";
const STORE_AFTER_MS = 400;
const STORED_CHARACTERS = 600_000; // for drawings, and as many for pictures, which must not crowd them out

/** @returns {Source[]} */
function stored() {
  try {
    return JSON.parse(recall(STORAGE_KEY) ?? "[]");
  } catch {
    return [];
  }
}

const earlier = stored();

/** The newest steps that fit. */
function store() {
  const room = { drawing: STORED_CHARACTERS, picture: STORED_CHARACTERS };
  const kept = [];
  for (const source of [...earlier].reverse()) {
    const kind = source.picture ? "picture" : "drawing";
    if (room[kind] <= 0) continue;
    const text = JSON.stringify(source);
    room[kind] -= text.length;
    kept.unshift(text);
  }
  remember(STORAGE_KEY, `[${kept}]`);
}

// Storing takes a while, so the answer to a new picture goes first.
let storing = 0;
watch(["source", "penDown"], () => {
  clearTimeout(storing);
  if (state.source.picture) storing = setTimeout(store, STORE_AFTER_MS);
  else if (!state.penDown) store();
});
addEventListener("pagehide", store);

/** Put something else on the pad, as one step to undo. @param {Source} source */
export function replaceSource(source) {
  earlier.push(state.source);
  if (earlier.length > DEPTH) earlier.shift();
  update({ source, notice: "" });
}

/** A lesson's sample lies over the pad. However many follow it, one Undo takes them away. @param {Source} source */
export function lend(source) {
  const lent = { ...source, lent: true };
  if (state.source.lent) update({ source: lent });
  else replaceSource(lent);
}

export const canUndo = () => earlier.length > 0;

/** Whether one Undo brings back the user's own drawing. */
export function hidesOwnWork() {
  const last = earlier.at(-1);
  return Boolean(last && !last.sample && last.strokes.length > 0);
}

export function undo() {
  const source = state.penDown ? undefined : earlier.pop();
  if (source) update({ source: fitted(source), notice: "" });
}
