// How an explanation writes its numbers. A real network's share a count of decimals.
// In a lesson they were typed, and each is written by itself, as lessons/kit/maths.py writes the rest of the page.

import { DECIMALS, LARGEST_DENOMINATOR } from "../../generated/limits.js";
import { range } from "../page/dom.js";
import { decimalsIn, fixed, rounded, roundedSignificant } from "../text/format.js";

/** @typedef {number | "by hand"} Digits */

export const BY_HAND = /** @type {const} */ ("by hand");

/** Whether it has few enough digits to be written out. @param {number} value */
const ends = (value) =>
  decimalsIn(value) <= 6 ||
  (decimalsIn(value) <= 14 && roundedSignificant(value, 7) === roundedSignificant(value, 15));

/** As in "-1/9", or null if it is no simple fraction. @param {number} value */
export function asFraction(value) {
  const fits = (/** @type {number} */ n) =>
    Math.abs(Math.round(value * n) / n - value) <= 1e-13 * Math.abs(value);
  const bottom = range(LARGEST_DENOMINATOR + 1).find(fits);
  return bottom && bottom > 1 ? `${Math.round(value * bottom)}/${bottom}` : null;
}

/** The value that a reader sees. @param {number} value @param {Digits} digits */
export const shown = (value, digits) =>
  rounded(value, digits !== BY_HAND ? digits : ends(value) ? decimalsIn(value) : DECIMALS);

/** A value that is rounded already, such as a `shownSum`. @param {number} value @param {Digits} digits */
export const whole = (value, digits) => fixed(value, digits === BY_HAND ? decimalsIn(value) : digits);

/** A number that was worked out. @param {number} value @param {Digits} digits */
export const written = (value, digits) => whole(shown(value, digits), digits);

/** A number that the explanation starts from. A typed fraction stays one. @param {number} value @param {Digits} digits */
export const operand = (value, digits) =>
  (digits === BY_HAND && !ends(value) && asFraction(value)?.replace("-", "−")) || written(value, digits);

/** The sum of decimals, without binary noise. @param {number[]} values */
export const exactSum = (values) =>
  rounded(
    values.reduce((sum, value) => sum + value, 0),
    Math.max(...values.map(decimalsIn), 0),
  );

/** The sum of some values as they are shown, each already rounded. @param {number[]} values @param {Digits} digits */
export const shownSum = (values, digits) => exactSum(values.map((value) => shown(value, digits)));

/** "=" if nothing shown was rounded, and otherwise "≈". Binary noise is no rounding. @param {number[]} values @param {Digits} digits */
export const equals = (values, digits) =>
  values.every((value) => (digits === BY_HAND ? ends(value) : rounded(value, digits) === rounded(value, 10)))
    ? "="
    : "≈";
