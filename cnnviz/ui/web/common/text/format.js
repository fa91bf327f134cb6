// Numbers as people read them.

/** A number's first 15 digits and its power of ten. Any further digits are binary noise. @param {number} value */
const scientific = (value) => value.toExponential(14).split("e").map(Number);

/**
 * To so many decimals, with halves going away from zero as at school.
 * `toFixed` would round 1.005 down, since the nearest binary number is a little less.
 * @param {number} value @param {number} digits
 */
export function rounded(value, digits) {
  if (!(Math.abs(value) * 10 ** digits < 1e14)) return value;
  const [mantissa, power] = scientific(Math.abs(value));
  return (Math.sign(value) * Math.round(Number(`${mantissa}e${power + digits}`))) / 10 ** digits || 0;
}

/** Likewise, to so many significant digits. @param {number} value @param {number} digits */
export function roundedSignificant(value, digits) {
  if (!Number.isFinite(value)) return value;
  const [mantissa, power] = scientific(value);
  return Number(`${rounded(mantissa, digits - 1)}e${power}`);
}

/** How many decimals a number has, as in 4 for 0.0625. @param {number} value */
export function decimalsIn(value) {
  const [mantissa, power = 0] = scientific(value);
  return Math.max((String(mantissa).split(".")[1]?.length ?? 0) - power, 0);
}

/** With a true minus sign, and never "−0.00". @param {number} value @param {number} digits */
export const fixed = (value, digits) => rounded(value, digits).toFixed(digits).replace("-", "−");

/** With at most this many significant digits. @param {number} value @param {number} digits */
export const significant = (value, digits) => String(roundedSignificant(value, digits)).replaceAll("-", "−");

/** Softmax is never quite certain, so this never says 100%. @param {number} probability */
export const percent = (probability) =>
  probability >= 0.9995 ? ">99.9%" : `${fixed(100 * probability, 1)}%`;

/** @param {number} count */
export const counted = (count) => count.toLocaleString("en");

/** @param {number[]} shape */
export const shapeText = (shape) => shape.join("×");

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 100) return `${significant(seconds, 2)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${significant(seconds / 3600, 2)} h`;
}
