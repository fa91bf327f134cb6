// Predict, then check.

import { button, div, el } from "../common/page/dom.js";
import { significant } from "../common/text/format.js";
import { parseNumber } from "../common/text/typed.js";
import { draw } from "./blocks.js";
import { change, state, update } from "./state.js";

/** @import { LessonFrame } from "../generated/replies.js" */

/** @param {SubmitEvent & {target: HTMLFormElement}} event @param {number} answer */
function check(event, answer) {
  event.preventDefault();
  const typed = String(new FormData(event.target).get("guess"));
  // Beside a whole answer, "15,000" has one meaning.
  const plain = Number.isInteger(answer) ? typed.replace(/[, ](?=\d{3}\b)/g, "") : typed;
  try {
    update({ guess: parseNumber(plain, Number.POSITIVE_INFINITY), notice: "" });
  } catch (error) {
    update({ guess: null, notice: /** @type {Error} */ (error).message });
  }
}

/** @param {MouseEvent} event */
function again({ currentTarget }) {
  /** @type {HTMLButtonElement} */ (currentTarget).form?.reset(); // or it would keep what was typed
  update({ guess: null });
  change({ exercise: 1 + Math.floor(Math.random() * 9999) });
}

/** @param {LessonFrame["exercise"]} exercise */
export function exercise({ question, given, answer, steps, tolerance }) {
  const { guess } = state;
  const right = guess !== null && Math.abs(guess - answer) <= tolerance;
  const verdict = right
    ? `Right: it is ${significant(answer, tolerance > 0.001 ? 2 : 7)}.`
    : "Not quite. Here is the explanation.";
  return el(
    "section",
    { class: "card exercise" },
    el("h2", {}, "Predict, then check"),
    el("p", {}, question),
    given.length > 0 && div("group row-group", ...given.map(draw)),
    el(
      "form",
      { class: "options", onsubmit: (/** @type {any} */ event) => check(event, answer) },
      el("input", {
        type: "text",
        name: "guess",
        value: guess === null ? "" : significant(guess, 12),
        autocomplete: "off",
        "aria-label": "Your answer",
        placeholder: "Your answer",
      }),
      el("button", { class: "primary" }, "Check"),
      button("New numbers", again),
    ),
    el("div", { role: "status", "data-testid": "verdict" }, guess !== null && el("b", {}, verdict)),
    guess !== null && !right && div("group column-group solution", ...steps.map(draw)),
  );
}
