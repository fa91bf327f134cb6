// Placing the steps of a block in a grid, with its branches side by side, and joining them with arrows.

import { range, svg, typeScale } from "../../common/page/dom.js";

/**
 * @typedef {object} Place
 * @property {number[]} sources The steps that it reads. They come before it.
 * @property {number} column
 * @property {number} lane
 */

const SKIP_LEVELS = 3;

/** The longest way through is the top lane, and each branch gets the first lane that is free beside it. @param {number[][]} sourcesOf */
export function placed(sourcesOf) {
  const places = sourcesOf.map((sources) => ({ sources, column: 0, lane: -1 }));
  const readersOf = (/** @type {number} */ i) => places.filter(({ sources }) => sources.includes(i));
  const latest = (/** @type {Place[]} */ some) =>
    some.reduce((a, b) => ((b.column - a.column || b.sources.length - a.sources.length) > 0 ? b : a));
  for (const place of places) place.column = Math.max(-1, ...place.sources.map((i) => places[i].column)) + 1;
  // What comes in stands just before its first reader.
  for (const [i, place] of places.entries())
    if (!place.sources.length) place.column = Math.min(...readersOf(i).map(({ column }) => column)) - 1;

  /** @type {Set<string>} */
  const taken = new Set();
  while (places.some(({ lane }) => lane < 0)) {
    const branch = [];
    for (let next = places.filter(({ lane }) => lane < 0); next.length; ) {
      branch.unshift(latest(next));
      next = branch[0].sources.map((i) => places[i]).filter(({ lane }) => lane < 0);
    }
    const end = branch[branch.length - 1];
    const until = Math.max(end.column + 1, ...readersOf(places.indexOf(end)).map(({ column }) => column));
    const columns = range(until).slice(branch[0].column);
    let lane = 0;
    while (columns.some((column) => taken.has(`${lane} ${column}`))) lane++;
    for (const column of columns) taken.add(`${lane} ${column}`);
    for (const place of branch) place.lane = lane;
  }
  return places;
}

/** Whether other steps stand in the way, so that the arrow must go underneath. @param {Place[]} places @param {Place} from @param {Place} to */
export const goesUnder = (places, from, to) =>
  places.some(
    ({ lane, column }) => lane === Math.max(from.lane, to.lane) && from.column < column && column < to.column,
  );

/** @param {HTMLElement} grid @param {Place[]} places @param {HTMLElement[]} bodies One for each place. */
export function arrows(grid, places, bodies) {
  const [origin, scale] = [grid.getBoundingClientRect(), typeScale()];
  const boxes = bodies.map((body) => {
    const { left, right, top, bottom } = body.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, y: (top + bottom) / 2 - origin.top };
  });
  const skips = places.flatMap((to) => to.sources.filter((i) => goesUnder(places, places[i], to))).length;
  const levels = skips > SKIP_LEVELS ? 1 : SKIP_LEVELS; // a dense block's dozens share one line
  let under = 0;
  return places.flatMap((to, i) =>
    to.sources.map((source) => {
      const [from, a, b] = [places[source], boxes[source], boxes[i]];
      const [start, end] = [a.right + 4 * scale, b.left - 7 * scale];
      const isSkip = goesUnder(places, from, to);
      const y = isSkip
        ? origin.height - (2 + 4 * (under++ % levels)) * scale
        : from.lane > to.lane
          ? a.y
          : b.y;
      const d = `M${a.right} ${a.y}H${start}V${y}H${end}V${b.y}H${b.left - 1}m-4 -3l4 3l-4 3`;
      return svg("path", { class: isSkip && levels > 1 ? "skip" : "arrow", d });
    }),
  );
}
