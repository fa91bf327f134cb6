// Pooling: the window, and its winner, its mean or its sorted middle.

import { heatmap } from "../figures/heatmap.js";
import { div, el } from "../page/dom.js";
import { counted } from "../text/format.js";
import { BY_HAND, equals, operand, shown, shownSum, written } from "./notation.js";
import {
  decimals,
  grid,
  indicesIn,
  inputTerm,
  isPadding,
  ledger,
  MOST_LISTED,
  paddingTerm,
  part,
  result,
  sign,
} from "./parts.js";

/** @import { Located, PoolingForm } from "../../generated/replies.js" */
/** @import { Context } from "./types.js" */

/**
 * The values that a cell reads, as numbers if they fit and otherwise as a picture.
 * @param {Located & {inputs: number[] | null, leftOut?: number[]}} explanation @param {Context} context @param {import("./notation.js").Digits} digits @param {number[]} chosen
 */
export function windowOf({ inputs, reads, leftOut = [] }, context, digits, chosen = []) {
  const [channels, rows = 1, columns = 1] = reads[0].map(([, count]) => count);
  if (!inputs)
    return el("p", { class: "muted" }, `${counted(channels * rows * columns)} cells: too many to list.`);
  if (inputs.length > MOST_LISTED)
    return div("tile map", heatmap(inputs, columns, "activation", context.sources[0].limit));
  const terms = indicesIn(reads[0]).map((index, i) => inputTerm(context, index, inputs[i], digits));
  for (const i of leftOut) terms[i] = paddingTerm(true);
  for (const i of chosen) terms[i].classList.add("chosen");
  const across = rows * columns > 1 ? columns : Math.ceil(channels / Math.ceil(channels / 8));
  return div(inputs.length <= 9 ? "roomy" : "", grid(across, terms, "inputs"));
}

/** @param {PoolingForm} explanation @param {Context} context */
export function pooling(explanation, context) {
  const { rule, inputs, order, chosen, reads, sum, value } = explanation;
  const digits = decimals(context, context.sources[0].limit, 1);
  const count = reads[0][1][1] * reads[0][2][1];
  const listed = inputs && order && count <= MOST_LISTED;
  const window = part("The window", windowOf(explanation, context, digits, chosen));
  const output = result(written(value, digits));

  if (rule === "average") {
    // Typed values are shown exactly, so adding them loses nothing.
    const seen = listed && digits !== BY_HAND ? shownSum(inputs, digits) : shown(sum, digits);
    const added = listed
      ? ledger(
          [[explanation.count === 1 ? "the one value" : `the ${explanation.count} values`, seen]],
          ["sum", sum],
          digits,
        )
      : div("line", written(sum, digits));
    const mean = `${written(sum, digits)} ÷ ${explanation.count} ${equals([sum, value], digits)} `;
    return [
      window,
      sign("→"),
      part("Add them up", added),
      sign("→"),
      part("Divide by how many", div("line", mean, output)),
    ];
  }

  const places = indicesIn(reads[0]);
  /** @param {number} i */
  function term(i) {
    const element = inputTerm(context, places[i], inputs?.[i] ?? value, digits);
    element.classList.toggle("chosen", chosen.includes(i));
    return element;
  }
  const counts = (/** @type {number} */ i) => rule === "median" || !isPadding(context.sources[0], places[i]);
  const sorted =
    listed &&
    part("In order", div("roomy", grid(Math.min(count, 9), order.filter(counts).map(term), "sorted")));
  const middle = inputs && chosen.length === 2 ? chosen.map((i) => inputs[i]) : null;
  const mean =
    middle &&
    `(${middle.map((x) => operand(x, digits)).join(" + ")}) ÷ 2 ${equals(digits === BY_HAND ? [value] : [...middle, value], digits)} `;
  const title =
    rule === "max"
      ? "The largest wins"
      : chosen.length === 2
        ? "The mean of the middle two"
        : "The middle one";
  return [
    window,
    sign("→"),
    sorted,
    sorted && sign("→"),
    part(title, div("line", !listed && rule === "max" && term(chosen[0]), mean, output)),
  ];
}
