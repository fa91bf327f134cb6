// How many decimals a weight gets. A learnt one is rounded. One that a person typed is shown whole.

import { FLOAT_DIGITS } from "../../generated/limits.js";
import { decimalsIn, roundedSignificant } from "../text/format.js";
import { BY_HAND } from "./notation.js";

const MOST_DECIMALS = 10;

/** What has been typed on this page. @type {Set<number>} */
const typed = new Set();

/** @param {number} weight */
export const noteTyped = (weight) => typed.add(roundedSignificant(weight, FLOAT_DIGITS));

/** @param {number} weight @param {number} digits */
const fitsIn = (weight, digits) => roundedSignificant(weight, digits) === roundedSignificant(weight, 12);

/**
 * @template {import("./notation.js").Digits} D
 * @param {number[]} weights @param {D} least The decimals of a learnt one. @returns {(D | number)[]}
 */
export function weightDecimals(weights, least) {
  if (least === BY_HAND) return weights.map(() => least);
  // Weights in a link or a model file were typed elsewhere, and give themselves away by being short.
  const allShort = weights.length > 1 && weights.every((weight) => fitsIn(weight, FLOAT_DIGITS - 1));
  return weights.map((weight) => {
    if (!(allShort || fitsIn(weight, 3) || typed.has(roundedSignificant(weight, FLOAT_DIGITS)))) return least;
    const ends = fitsIn(weight, FLOAT_DIGITS - 1); // 1/9 does not
    const decimals = decimalsIn(roundedSignificant(weight, ends ? FLOAT_DIGITS : 4));
    return decimals > MOST_DECIMALS ? least : Math.max(decimals, Number(least));
  });
}
