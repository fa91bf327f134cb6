// A network as a row of volumes: a face for a map's rows and columns, and a depth for how many maps there are.

import { div, el, span, svg } from "../page/dom.js";
import { counted, shapeText } from "../text/format.js";

/** @typedef {{name: string, label: string, size?: number[], inputs?: string[], learns?: boolean, chosen?: boolean, choose?: () => void}} Volume */

const HEIGHT = 128;
const SLANT = 0.36; // how far a map's columns run back, to the right and up

/**
 * Rows and columns are to scale. Depth goes with the square root, or 512 maps would leave no room for 3.
 * @param {number[]} size @param {number} cell In pixels. @param {number} longest Of the vectors.
 */
function solid(size, cell, longest) {
  const [maps, rows, columns] = size;
  const flat = size.length === 1;
  const depth = flat ? 7 : 2 + 3.2 * Math.sqrt(maps);
  const tall = flat ? 8 + (HEIGHT - 16) * Math.sqrt(maps / longest) : Math.max(rows * cell, 2.5);
  const back = flat ? 0 : Math.max(columns * cell, 2.5) * SLANT;
  const top = (HEIGHT - tall + back) / 2;
  return svg(
    "svg",
    { width: depth + back + 2, height: HEIGHT, "aria-hidden": "true" },
    svg("path", { class: "front", d: `M1 ${top}h${depth}v${tall}h${-depth}z` }),
    svg("path", { class: "lid", d: `M1 ${top}l${back} ${-back}h${depth}l${-back} ${back}z` }),
    svg("path", { class: "face", d: `M${1 + depth} ${top}l${back} ${-back}v${tall}l${-back} ${back}z` }),
  );
}

/** @param {Volume[]} all One with no size does not fit. */
export function volumes(all) {
  const sizes = all.flatMap(({ size }) => (size ? [size] : []));
  const cell = (HEIGHT - 4) / Math.max(...sizes.map(([, rows = 0, columns = 0]) => rows + SLANT * columns));
  const longest = Math.max(...sizes.map((size) => (size.length === 1 ? size[0] : 1)));
  const placeOf = (/** @type {string} */ name) => all.findIndex((volume) => volume.name === name);
  const skips = all.flatMap(({ inputs = [] }, to) =>
    inputs.map((name) => ({ from: placeOf(name), to })).filter(({ from }) => from >= 0 && from < to - 1),
  );
  /** Each volume draws its own stretch of a skip's line, so the row can wrap. @param {number} at */
  const stretches = (at) =>
    skips.map(({ from, to }, i) => {
      const part = at === from ? "leaves" : at === to ? "arrives" : "passes";
      const crossed = skips.slice(0, i).some((other) => other.to > from);
      return from <= at && at <= to && div(`skip ${part}${crossed ? " lower" : ""}`);
    });
  const figures = all.map(({ label, size, learns, chosen, choose }, at) =>
    el(
      "div",
      {
        class: `volume${learns ? " learns" : ""}${chosen ? " chosen" : ""}${size ? "" : " misfit"}`,
        onclick: choose,
      },
      skips.length > 0 && div("skips", ...stretches(at)),
      size ? solid(size, cell, longest) : div("cross", "✕"),
      el("b", {}, label),
      span("muted", !size ? "no fit" : size.length === 1 ? counted(size[0]) : shapeText(size)),
    ),
  );
  return el(
    "div",
    { class: "volumes", role: "group", tabindex: 0, "aria-label": "Each layer's output" },
    ...figures,
  );
}
