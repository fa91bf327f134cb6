// A dense neuron: its weights, its largest terms, and the sum.

import { cellUnder, legend, paint } from "../figures/heatmap.js";
import { div, el, span } from "../page/dom.js";
import { counted } from "../text/format.js";
import { equals, shown, shownSum } from "./notation.js";
import { biasTerm, decimals, grid, inputTerm, ledger, part, swatch } from "./parts.js";
import { weightDecimals } from "./weights.js";

/** @import { DenseForm } from "../../generated/replies.js" */
/** @import { Context } from "./types.js" */

/** Every weight, where its input lies. Clicking one goes to that input. @param {DenseForm} explanation @param {Context} context */
function weights({ folded, index: [, ...pixel] }, { sources: [source], follow }) {
  const [count] = source.shape;
  const across = folded.source ? folded.width : Math.ceil(Math.sqrt(2 * count) / 4) * 4;
  const [, rows, columns] = folded.source ?? [1, Math.ceil(count / across), across];
  const tiles = folded.cells.map((levels, map) => {
    const canvas = el("canvas", { class: "heatmap" });
    paint(canvas, levels, across, "weight");
    canvas.onclick = (event) => {
      const [row, column] = cellUnder(canvas, event, rows, columns);
      follow?.(source, [Math.min((map * rows + row) * columns + column, count - 1), ...pixel]);
    };
    return el("div", { class: "tile", style: `aspect-ratio: ${columns} / ${rows}` }, canvas);
  });
  const some = folded.source && folded.source[0] > tiles.length ? ` (the first ${tiles.length})` : "";
  return part(
    folded.source
      ? `Its weights, folded back into maps${some}`
      : count > 1
        ? `Its ${counted(count)} weights`
        : "Its weight",
    el(
      "div",
      { class: "folded", style: `--across: ${Math.ceil(Math.sqrt(2.6 * tiles.length - 1.6))}` },
      ...tiles,
    ),
    legend("weight", folded.limit, true),
  );
}

/** @param {DenseForm} explanation @param {Context} context */
export function dense(explanation, context) {
  const { terms, rest, bias, value, folded } = explanation;
  const pixel = explanation.index.slice(1); // for a dense layer at each pixel
  const digits = decimals(context, context.layer.limit / 5);
  const products = terms.map(({ product }) => product);
  const largest = Math.max(...products.map(Math.abs)) || 1;
  const weightDigits = weightDecimals(
    terms.map(({ weight }) => weight),
    decimals(context, folded.limit, 1),
  );
  const [sumDigits] = weightDecimals([bias], digits);
  const cells = [
    span("label", pixel.length ? "from map" : "from cell"),
    ...terms.map(({ index }) => span("heading", String(index + 1))),
    span("label", "input"),
    ...terms.map(({ index, input }) =>
      inputTerm(context, [index, ...pixel], input, decimals(context, context.sources[0].limit, 1)),
    ),
    span("label", "× weight"),
    ...terms.map(({ weight }, i) => swatch(weight, weightDigits[i], "weight", folded.limit)),
    span("label", `${context.digits === undefined ? "≈" : equals(products, digits)} product`),
    ...products.map((product) => swatch(product, digits, "activation", largest)),
  ];
  /** @type {[string, number][]} */
  const lines = [[rest ? `these ${terms.length} products` : "products", shownSum(products, digits)]];
  if (rest) lines.push([`the other ${counted(rest.count)}`, shown(rest.sum, sumDigits)]);
  return [
    weights(explanation, context),
    part(
      rest ? `The ${terms.length} largest terms` : "The terms",
      div("roomy", grid(terms.length + 1, cells, "terms")),
    ),
    part("Sum", ledger([...lines, biasTerm(bias, sumDigits)], ["output", value], sumDigits)),
  ];
}
