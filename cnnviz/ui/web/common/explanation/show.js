// A cell's arithmetic, in whichever form its layer works it.

import { div, el, span } from "../page/dom.js";
import { shapeText, significant } from "../text/format.js";
import { convolution } from "./convolution.js";
import { dense } from "./dense.js";
import { formula } from "./formula.js";
import { grid, indicesIn, inputTerm, part, result, sign } from "./parts.js";
import { pooling } from "./pooling.js";
import { softmax } from "./softmax.js";

/** @import { CellExplanation, PixelForm, UnworkedForm } from "../../generated/replies.js" */
/** @import { Child } from "../page/dom.js" */
/** @import { Context } from "./types.js" */

/** @param {PixelForm} explanation @param {Context} context */
function pixel({ around, inputs, index, value }, context) {
  const terms = indicesIn(around).map((place, i) => {
    const term = inputTerm(context, place, inputs[i], 2, context.layer);
    term.classList.toggle("chosen", String(place) === String(index));
    return term;
  });
  return [
    part("Close up, the picture is numbers", grid(around[2][1], terms, "inputs")),
    part("Nothing computes a pixel: the numbers start here", div("line", result(significant(value, 4)))),
  ];
}

/** @param {UnworkedForm} explanation @param {Context} context */
function unworked({ operation, value }, { sources }) {
  const inputs = sources.map(({ label, shape }) => div("line", label, span("muted", shapeText(shape))));
  return [
    part("It takes", ...inputs),
    sign("→"),
    part(
      "The operation",
      div("line", el("b", {}, operation), "gives", result(significant(value, 4))),
      el("p", { class: "muted" }, "This operation has no arithmetic to show."),
    ),
  ];
}

/** @param {CellExplanation} explanation @param {Context} context @returns {Child[]} */
function partsOf(explanation, context) {
  switch (explanation.form) {
    case "convolution":
      return convolution(explanation, context);
    case "dense":
      return dense(explanation, context);
    case "pooling":
      return pooling(explanation, context);
    case "softmax":
      return softmax(explanation, context);
    case "formula":
      return formula(explanation, context);
    case "unworked":
      return unworked(explanation, context);
    case "pixel":
      return pixel(explanation, context);
  }
}

/** @param {CellExplanation} explanation @param {Context} context @param {number} revealed Parts after this many are faint. */
export function workedOut(explanation, context, revealed) {
  const elements = partsOf(explanation, context).filter((child) => child instanceof Element);
  for (const [i, step] of elements.filter((x) => x.matches(".part")).entries()) {
    step.firstElementChild?.prepend(span("step-number", String(i + 1)));
    step.classList.toggle("later", i >= revealed);
  }
  return elements;
}
