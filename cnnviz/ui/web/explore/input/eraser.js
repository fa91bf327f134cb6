// The eraser cuts strokes, so the strokes are always exactly the ink on show.

/** @import { Stroke } from "../../common/controls/pen.js" */

export const ERASER_RADIUS = 75;

/** The pieces of a stroke that lie outside the eraser's circle. @param {Stroke} stroke @param {number} x @param {number} y */
function cut(stroke, x, y) {
  const outside = (/** @type {number} */ i) => Math.hypot(stroke[i] - x, stroke[i + 1] - y) >= ERASER_RADIUS;
  const pieces = [outside(0) ? stroke.slice(0, 2) : []];
  for (let i = 2; i < stroke.length; i += 2) {
    const [x0, y0, x1, y1] = stroke.slice(i - 2, i + 2);
    const [dx, dy] = [x1 - x0, y1 - y0];
    const at = (/** @type {number} */ t) => [Math.round(x0 + t * dx), Math.round(y0 + t * dy)];
    // The line comes nearest the centre at t = middle, and is inside the circle for `half` either side.
    const middle = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy);
    const miss = Math.hypot(x0 + middle * dx - x, y0 + middle * dy - y);
    const half = Math.sqrt(ERASER_RADIUS ** 2 - miss ** 2) / Math.hypot(dx, dy);
    const [enters, leaves] = [middle - half, middle + half];
    if (enters < 1 && leaves > 0) {
      if (enters > 0) pieces[pieces.length - 1].push(...at(enters));
      pieces.push(leaves < 1 ? at(leaves) : []);
    }
    if (outside(i)) pieces[pieces.length - 1].push(x1, y1);
  }
  return pieces.filter((piece) => piece.length > 0);
}

/** Rub along a line. @param {Stroke[]} strokes @param {number[]} from @param {number[]} to */
export function erase(strokes, [x0, y0], [x1, y1]) {
  const dabs = Math.ceil((3 * Math.hypot(x1 - x0, y1 - y0)) / ERASER_RADIUS) || 1;
  let left = strokes;
  for (let i = 1; i <= dabs; i++) {
    left = left.flatMap((stroke) => cut(stroke, x0 + ((x1 - x0) * i) / dabs, y0 + ((y1 - y0) * i) / dabs));
  }
  return left;
}
