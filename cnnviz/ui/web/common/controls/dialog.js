// Asking before something is lost, and asking for a name.

import { lastingWords } from "../api/connection.js";
import { button, div, el } from "../page/dom.js";

/**
 * Resolves to what was typed ("" if there is no box), or to null if the answer is no.
 * @param {string} question @param {string} yes
 * @param {{value?: string, problem?: string}} box With a value, there is a box to type in.
 * @returns {Promise<string | null>}
 */
export function ask(question, yes, { value, problem } = {}) {
  const box =
    value !== undefined && el("input", { type: "text", value, "aria-label": question, maxlength: 200 });
  const dialog = el("dialog", { class: "question", "aria-label": question });
  dialog.append(
    el(
      "form",
      { method: "dialog" },
      el("p", {}, question),
      box,
      problem && el("p", { class: "refusal", role: "alert" }, problem),
      div(
        "row",
        button("Cancel", () => dialog.close()),
        el("button", { class: "primary", value: "yes" }, yes),
      ),
    ),
  );
  document.querySelector(".cnnviz")?.append(dialog);
  dialog.showModal();
  if (box) box.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes" ? (box ? box.value : "") : null);
    };
  });
}

/**
 * Ask for a model's name until it is a good one, and ask again before replacing another.
 * @template T
 * @param {string} question @param {string} yes @param {string} suggestion
 * @param {(name: string, overwrite: boolean) => Promise<T>} act
 * @param {string} problem
 * @returns {Promise<T | null>}
 */
export async function askName(question, yes, suggestion, act, problem = "") {
  const name = await ask(question, yes, { value: suggestion, problem });
  if (name === null) return null;
  try {
    return await act(name, false).catch(async (/** @type {Error} */ error) => {
      if (error.cause !== "question") throw error;
      if ((await ask(error.message, "Replace")) === null) throw new Error("");
      return act(name, true);
    });
  } catch (error) {
    return askName(question, yes, name, act, lastingWords(error));
  }
}
