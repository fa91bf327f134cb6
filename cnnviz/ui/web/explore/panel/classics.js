// Filters from image processing, designed by people and not learnt.

import { range } from "../../common/page/dom.js";

/** Each 3×3, row by row. @type {Record<string, number[]>} */
export const CLASSICS = {
  "Vertical edge": [1, 0, -1, 1, 0, -1, 1, 0, -1],
  "Horizontal edge": [1, 1, 1, 0, 0, 0, -1, -1, -1],
  Sobel: [1, 0, -1, 2, 0, -2, 1, 0, -1],
  Outline: [0, -1, 0, -1, 4, -1, 0, -1, 0],
  Sharpen: [0, -1, 0, -1, 5, -1, 0, -1, 0],
  Blur: range(9).map(() => 1 / 9),
};

/** In the middle of a larger kernel, with zeros round it. @param {number[]} classic @param {number} rows @param {number} columns */
export const centred = (classic, rows, columns) =>
  range(rows * columns).map((i) => {
    const [row, column] = [Math.floor(i / columns) - ((rows - 3) >> 1), (i % columns) - ((columns - 3) >> 1)];
    return row >= 0 && row < 3 && column >= 0 && column < 3 ? classic[3 * row + column] : 0;
  });
