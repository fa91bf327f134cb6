// Numbers as people read them.

/** With a true minus sign, and never "−0.00". @param {number} value @param {number} digits */
export function fixed(value, digits) {
  const text = Math.abs(value).toFixed(digits);
  return value < 0 && Number(text) !== 0 ? `−${text}` : text;
}

/** With at most this many significant digits. @param {number} value @param {number} digits */
export const significant = (value, digits) => String(Number(value.toPrecision(digits))).replaceAll("-", "−");

/** Softmax is never quite certain, so this never says 100%. @param {number} probability */
export const percent = (probability) =>
  probability >= 0.9995 ? ">99.9%" : `${(100 * probability).toFixed(1)}%`;

/** @param {number} count */
export const counted = (count) => count.toLocaleString("en");

/** @param {number[]} shape */
export const shapeText = (shape) => shape.join("×");
