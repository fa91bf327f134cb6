// What the pad held before, for Undo.

import { state, update } from "../state.js";
import { fitted } from "./fitting.js";

/** @import { Source } from "../state.js" */

const DEPTH = 100;

/** @type {Source[]} */
const earlier = [];

/** Put something else on the pad, as one step to undo. @param {Source} source */
export function replaceSource(source) {
  earlier.push(state.source);
  if (earlier.length > DEPTH) earlier.shift();
  update({ source, notice: "" });
}

export const canUndo = () => earlier.length > 0;

export function undo() {
  const source = state.penDown ? undefined : earlier.pop();
  if (source) update({ source: fitted(source), notice: "" });
}
