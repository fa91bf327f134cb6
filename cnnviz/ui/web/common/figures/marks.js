// Boxes over a heat map, placed in its own rows and columns.

import { el, range } from "../page/dom.js";

/** @param {number} cells @param {number} of */
const share = (cells, of) => `${(100 * cells) / of}%`;

/**
 * One box round a window or, if it is dilated, one round each of its cells.
 * @param {number[][]} window Rows and columns, each as start, count and step.
 * @param {number[]} size The map's rows and columns.
 */
export function windowMarks(window, [height, width], className = "") {
  const [rows, columns] = window.map(([start, count, step]) =>
    step === 1 ? [[start, count]] : range(count).map((i) => [start + i * step, 1]),
  );
  return rows.flatMap(([top, tall]) =>
    columns.map(([left, wide]) => {
      const style = `top: ${share(top, height)}; left: ${share(left, width)}; height: ${share(tall, height)}; width: ${share(wide, width)}`;
      return el("div", { class: `mark ${className}`, style });
    }),
  );
}

/** A single cell, as a region. @param {number[]} index */
export const regionOf = (index) => index.map((i) => [i, 1, 1]);

/** A cover for the cells after this one, which the window has not reached. @param {number[]} cell @param {number[]} size */
export function unfilled([row, column], [height, width]) {
  const [top, bottom, left] = [share(row, height), share(row + 1, height), share(column + 1, width)];
  const corners = `${left} ${top}, 100% ${top}, 100% 100%, 0 100%, 0 ${bottom}, ${left} ${bottom}`;
  return el("div", { class: "unfilled", style: `clip-path: polygon(${corners})` });
}
