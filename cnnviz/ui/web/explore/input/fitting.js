// A detector's pad is lower than a classifier's, and a drawing has to fit whichever is on show.

import { PAD_UNITS } from "../../generated/limits.js";
import { padHeight } from "../state.js";

/** @import { Source } from "../state.js" */

const TALLEST = 0.7; // of the pad, for a drawing that is moved on to it
const ROUNDING = 5; // pad units, by which a stroke along the pad's edge may pass it

/** Move a drawing that hangs off the pad, shrinking it only if need be. With room again, it is as it was made. @param {Source} source @returns {Source} */
export function fitted(source) {
  if (source.sample) return source;
  const strokes = source.unfitted ?? source.strokes;
  const ys = strokes.flat().filter((_, i) => i % 2);
  const [top, bottom, room] = [Math.min(...ys), Math.max(...ys), padHeight() * PAD_UNITS];
  if (bottom <= room + ROUNDING) return source.unfitted ? { strokes } : source;
  const scale = Math.min((TALLEST * room) / (bottom - top), 1);
  const moved = (/** @type {number} */ at, /** @type {number} */ i) =>
    Math.round(
      i % 2 ? room / 2 + scale * (at - (top + bottom) / 2) : PAD_UNITS / 2 + scale * (at - PAD_UNITS / 2),
    );
  return { strokes: strokes.map((stroke) => stroke.map(moved)), unfitted: strokes };
}
