// The parts of the import form: the layers, the trial's result, and one question.

import { menu } from "../common/controls/fields.js";
import { div, el, span } from "../common/page/dom.js";
import { counted, fixed, percent, shapeText } from "../common/text/format.js";

/** @import { FormQuestion, ImportForm, TrialReport } from "../generated/replies.js" */
/** @import { Child } from "../common/page/dom.js" */
/** @import { Option } from "../common/controls/fields.js" */

const MOST_NAMED = 14;
export const TYPED = "typed";

/** @param {Child} label @param {Element} control @param {Child} hint */
export const asked = (label, control, hint = null) =>
  div("asked", el("label", {}, span("", label), control), hint && el("p", { class: "note" }, hint));

/** @param {string[]} words @param {string} between */
export const firstFew = (words, between) =>
  words.slice(0, MOST_NAMED).join(between) +
  (words.length > MOST_NAMED ? `, and ${counted(words.length - MOST_NAMED)} more` : "");

/** @param {ImportForm} model */
export function summary({ parameters, input, layers, outputs, byOrder }) {
  const pairs = Object.entries(byOrder).map(([ours, theirs]) => span("", `${theirs} → ${ours}`));
  return div(
    "summary",
    el("b", {}, `${counted(parameters)} weights`, input && ` · takes ${shapeText(input)}`),
    el("p", { class: "note" }, firstFew(layers, " → ")),
    outputs !== "" && el("p", {}, outputs),
    pairs.length > 0 &&
      el("p", {}, "Layers of the same shape were paired in order. Check that this is right:"),
    pairs.length > 0 && el("div", { class: "pairs note", tabindex: 0 }, ...pairs),
  );
}

/** @param {TrialReport | null} tried @param {boolean} ownData */
export function outcome(tried, ownData) {
  if (!tried) return div("outcome", el("p", { class: "note" }, "It has not been tried on any pictures."));
  const { data, pictures, accuracy, convincing, examples } = tried;
  const share = `${fixed(100 * accuracy, 1)}%`;
  if (!convincing) {
    const words = ownData
      ? `It reads only ${share} of ${counted(pictures)} pictures from ${data}, so nothing was taken from them.`
      : "It does not read MNIST's digits like this. Give it labelled pictures of its own, or answer below.";
    return div("outcome", el("p", { "data-testid": "tried" }, words));
  }
  const shown = examples.map(({ pixels, truth, answer, confidence }) =>
    el(
      "figure",
      { class: truth === answer ? "" : "wrong", title: `True class: ${truth}. Its answer: ${answer}` },
      el("img", { src: pixels, alt: `A picture of ${truth}` }),
      el(
        "figcaption",
        {},
        el("b", {}, truth === answer ? answer : `✗ ${answer}`),
        span("note", percent(confidence)),
      ),
    ),
  );
  return div(
    "outcome",
    el(
      "p",
      { "data-testid": "tried" },
      "It reads ",
      el("b", {}, share),
      ` of ${counted(pictures)} pictures from ${data}.`,
    ),
    div("examples", ...shown),
  );
}

/**
 * Every question has the same elements, shown or not, so that what is typed stays in its own box.
 * @param {FormQuestion} question
 * @param {string | undefined} stated The user's own choice, which may be TYPED.
 * @param {boolean} shown
 * @param {(answer: string) => void} choose
 * @param {(name: string, label: string, example: string) => Element} box
 */
export function question(
  { name, title, options, answer, usual, example, origin },
  stated,
  shown,
  choose,
  box,
) {
  const value = stated ?? answer ?? usual ?? "";
  /** @type {Option[]} */
  const more = [];
  if (example !== null) more.push([TYPED, name === "scaling" ? "Another mean and std…" : "Another…"]);
  if (stated !== undefined || value === "")
    more.push(["", stated === undefined ? "Choose…" : "I do not know"]);
  const boxes =
    name === "scaling"
      ? [box("mean", "Mean", "Mean, as in 0.1307"), box("std", "Std", "Std, as in 0.3081")]
      : [box(name, `Another ${name}`, `As in ${example}`)];
  return el(
    "div",
    { class: `asked ${value === "" ? "open" : ""} ${name === "layout" ? "wide" : ""}`, hidden: !shown },
    div("row", span("", title), el("small", { class: "note" }, origin)),
    menu(title, value, choose, [...options, ...more]),
    el("div", { class: "row", hidden: stated !== TYPED }, ...(example === null ? [] : boxes)),
  );
}
