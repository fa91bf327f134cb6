// Softmax: scores, exponentials, their sum and the quotient. With a true class, the loss too.

import { div, el, span } from "../dom.js";
import { counted, fixed, significant } from "../format.js";
import { equals, grid, inputTerm, ledger, part, result, shownSum } from "./parts.js";

/** @import { Context, Softmax } from "./types.js" */

/** @param {Softmax} working @param {Context} context */
export function softmax(working, context) {
  const { classes, scores, shift, exponentials, probabilities, rest, total, trueClass, loss, index, value } =
    working;
  const own = classes.indexOf(index[0]);
  const digits = total >= 1e5 ? 1 : total >= 100 ? 2 : 3;
  const nameOf = (/** @type {number} */ i) => context.classes[i] ?? String(i + 1);
  /** @param {string} text @param {boolean} chosen */
  const plain = (text, chosen) => span(chosen ? "number bare chosen" : "number bare", text);

  const cells = [
    span("label", "class"),
    ...classes.map((i) => el("span", { class: "heading", title: nameOf(i) }, nameOf(i))),
    span("label", "score"),
    ...classes.map((i, n) => inputTerm(context, [i], scores[n], context.digits ?? 3)),
    span("label", shift ? `exp(score ${shift < 0 ? "+" : "−"} ${fixed(Math.abs(shift), 2)})` : "exp(score)"),
    ...exponentials.map((exponential, n) => plain(fixed(exponential, digits), n === own)),
    span("label", "÷ sum"),
    ...probabilities.map((probability) => plain(fixed(probability, 3), false)),
    ...(trueClass === null
      ? []
      : [
          span("label", "one-hot"),
          ...classes.map((i) => plain(i === trueClass ? "1" : "0", i === trueClass)),
        ]),
  ];
  /** @type {[string, number][]} */
  const terms = [[rest ? `these ${classes.length}` : "exponentials", shownSum(exponentials, digits)]];
  if (rest) terms.push([`the other ${counted(rest.count)}`, rest.sum]);
  const tiny = exponentials[own] < 0.1;
  const top = tiny ? significant(exponentials[own], 3) : fixed(exponentials[own], digits);
  const quotient = div("fraction", span("", top), span("", fixed(total, digits)));

  const rounded = equals(scores, 3) !== "=";
  const truth = trueClass === null ? 0 : probabilities[classes.indexOf(trueClass)];
  return [
    part(
      shift
        ? "Exponentials, rounded (moving all scores alike changes no quotient)"
        : rounded
          ? "Exponentials, worked out before the scores were rounded"
          : "Exponentials",
      grid(classes.length + 1, cells, "classes"),
    ),
    part("Their sum", ledger(terms, ["sum", total], digits)),
    part("Divide", div("line", quotient, "≈", result(significant(value, value > 0.99 ? 6 : 3)))),
    loss !== null &&
      part(
        "Cross-entropy loss",
        div("line", `−ln ${significant(truth, truth > 0.99 ? 7 : 3)}`),
        div("line", "≈", el("b", { "data-loss": true }, significant(loss, 3))),
      ),
  ];
}
