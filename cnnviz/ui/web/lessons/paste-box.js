// A box to paste a whole matrix into.

import { button, div, el } from "../common/page/dom.js";
import { parseMatrix } from "./pasted.js";
import { state, update, watch } from "./state.js";

export function pasteBox() {
  const [title, problem] = [el("h2"), el("p", { role: "alert", class: "refusal" })];
  const limits = el("p", { class: "muted" });
  const text = el("textarea", { rows: 8, spellcheck: "false", "aria-label": "The matrix" });

  function use() {
    if (!state.pasting) return;
    try {
      state.pasting.use(parseMatrix(text.value, state.pasting.fits));
      dialog.close();
    } catch (error) {
      problem.textContent = /** @type {Error} */ (error).message;
    }
  }

  const dialog = el(
    "dialog",
    { class: "card paste-box", onclose: () => update({ pasting: null }) },
    title,
    el(
      "p",
      { class: "muted" },
      "Paste from a spreadsheet, NumPy, MATLAB or LaTeX. Fractions such as 1/9 are fine.",
    ),
    limits,
    text,
    problem,
    div(
      "options",
      button("Use these numbers", use, { class: "primary" }),
      button("Cancel", () => dialog.close()),
    ),
  );
  watch(["pasting"], () => {
    if (!state.pasting) return;
    [title.textContent, text.value, problem.textContent] = [state.pasting.title, state.pasting.text, ""];
    limits.textContent = `This matrix must be ${state.pasting.fits.words}.`;
    dialog.showModal();
    text.select();
  });
  return dialog;
}
