// Grad-CAM over a picture. It adds no colour, which could pass for the picture's own:
// what does not matter is dimmed, and contours go round what does.

import { showImage } from "../../common/figures/heatmap.js";
import { clamp, div, el, range, set, span, svg } from "../../common/page/dom.js";
import { FULL } from "../../generated/limits.js";
import { state } from "../state.js";

/** @import { Evidence } from "../../generated/replies.js" */

const CONTOURS = { thin: 0.5, thick: 0.8 }; // shares of the peak
const DARKEST = 0.5; // the veil's opacity where there is no evidence. From the thin line inwards it is clear
const GRID = 112; // points across the picture, and down it

/**
 * For each point along one side of the picture, the four cells nearest to it and their weights, as in
 * bicubic resizing. A point that is off the input, or half a cell off the map, has none.
 * @param {number} cells
 * @param {number[]} map Its start and length, as shares of the side. @param {number[]} input Likewise.
 */
function taps(cells, [start, length], input) {
  return range(GRID).map((point) => {
    const share = (point + 0.5) / GRID;
    const at = ((share - start) / length) * cells - 0.5;
    if (at < -1 || at > cells || share < input[0] || share > input[0] + input[1]) return [];
    return [-1, 0, 1, 2].map((step) => {
      const cell = Math.floor(at) + step;
      const d = Math.abs(at - cell);
      const weight = d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
      return { cell: clamp(cell, 0, cells - 1), weight };
    });
  });
}

/** The evidence at each point of the grid, as a share of its peak. @param {Evidence} found @param {number[]} place @param {boolean} transposed */
function onGrid({ evidence: { cells, width }, footprint }, place, transposed) {
  const [levels, shape] = [cells[0], state.network?.input.shape.slice(1) ?? [1, 1]];
  const [counts, strides] = [
    [levels.length / width, width],
    [width, 1],
  ];
  const [down, across] = [0, 1].map((side) => {
    const axis = transposed ? 1 - side : side;
    const scale = place[side + 2] / shape[axis];
    return taps(
      counts[axis],
      [place[side] + footprint[axis] * scale, footprint[axis + 2] * scale],
      [place[side], place[side + 2]],
    );
  });
  if (transposed) strides.reverse();
  const shares = new Float32Array(GRID * GRID);
  const line = new Float32Array(counts[transposed ? 0 : 1]);
  for (const [y, rows] of down.entries()) {
    line.fill(0);
    for (const { cell, weight } of rows)
      for (let i = 0; i < line.length; i++)
        line[i] += (weight * levels[cell * strides[0] + i * strides[1]]) / FULL;
    for (let x = 0; x < GRID; x++)
      for (const { cell, weight } of across[x]) shares[y * GRID + x] += weight * line[cell];
  }
  return shares;
}

const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/** Marching squares: a short line through each square of the grid whose corners lie on both sides of the level. @param {Float32Array} shares @param {number} level */
function contour(shares, level) {
  let path = "";
  for (let y = 0; y < GRID - 1; y++) {
    for (let x = 0, i = y * GRID; x < GRID - 1; x++, i++) {
      const inside = shares[i] >= level;
      if (
        shares[i + 1] >= level === inside &&
        shares[i + GRID] >= level === inside &&
        shares[i + GRID + 1] >= level === inside
      )
        continue;
      const crossings = CORNERS.flatMap(([x0, y0], corner) => {
        const [x1, y1] = CORNERS[(corner + 1) % 4];
        const [from, to] = [shares[i + y0 * GRID + x0], shares[i + y1 * GRID + x1]];
        if (from >= level === to >= level) return [];
        const part = (level - from) / (to - from);
        return `${(x + 0.5 + x0 + part * (x1 - x0)).toFixed(2)} ${(y + 0.5 + y0 + part * (y1 - y0)).toFixed(2)}`;
      });
      path += crossings.map((point, n) => (n % 2 ? "L" : "M") + point).join("");
    }
  }
  return path;
}

/** White on a dark edge, which shows on any picture. @param {string} kind */
const cased = (kind, d = "") => ["edge", "line"].map((part) => svg("path", { class: `${kind} ${part}`, d }));

export function spotlight() {
  const veil = el("canvas", { class: "evidence" });
  const contours = Object.entries(CONTOURS).map(([kind, level]) => ({ level, paths: cased(kind) }));
  const frame = { viewBox: `0 0 ${GRID} ${GRID}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const element = div("spotlight", veil, svg("svg", frame, ...contours.flatMap(({ paths }) => paths)));
  return {
    element,
    /**
     * Returns whether there is any evidence to show.
     * @param {Evidence | null} found
     * @param {number[]} place The input's top, left, height and width, as shares of the picture.
     * @param {boolean} transposed The input is, and the picture is not.
     */
    show(found, place = [0, 0, 1, 1], transposed = false) {
      element.hidden = !found?.evidence.cells[0].some((level) => level > 0);
      if (!found || element.hidden) return false;
      const [shares, image] = [onGrid(found, place, transposed), new ImageData(GRID, GRID)];
      for (let i = 0; i < shares.length; i++)
        image.data[4 * i + 3] = 255 * DARKEST * clamp(1 - shares[i] / CONTOURS.thin, 0, 1);
      showImage(veil, image);
      for (const { level, paths } of contours) {
        const d = contour(shares, level);
        for (const path of paths) set(path, "d", d);
      }
      return true;
    },
  };
}

export function spotlightKey() {
  const entries = Object.entries(CONTOURS).map(([kind, level]) =>
    span(
      "",
      /** @type {Node} */ (
        svg("svg", { viewBox: "0 0 18 8", "aria-hidden": "true" }, ...cased(kind, "M3 4H15"))
      ),
      `${100 * level}%`,
    ),
  );
  return div("spotlight-key", ...entries, span("", "of its peak"));
}
