// The layers as a table: their settings to edit, and what each comes to.

import { menuField, numberField } from "../common/controls/fields.js";
import { button, div, el, span } from "../common/page/dom.js";
import { shapeText } from "../common/text/format.js";
import { moveLayer, page, removeLayer, setLayer, state, update } from "./state.js";

/** @import { CheckedLayer, Palette, Sum } from "../generated/replies.js" */
/** @import { Checked } from "./state.js" */
/** @import { Fields } from "../common/page/draft.js" */

const FRACTIONS = ["rate", "level", "slope", "alpha", "factor", "shift"];
/** Settings that are offered only where a model from elsewhere brought them, with their usual values. */
const RARE = { padding_after: null, count_padding: true, groups: 1, by_cell: false };
/** @type {Record<string, string>} */
const LABELS = {
  ceil: "round up",
  padding_after: "padding after",
  count_padding: "count padding",
  by_cell: "by cell",
};
/** @type {Record<string, string[]>} */
const CHOICES = { rule: ["average", "max"], approximate: ["none", "tanh"] };

/** @param {Fields} layer @param {number} at @param {Palette} palette @param {CheckedLayer[]} rows */
function settings(layer, at, { kinds }, rows) {
  const brought = Object.entries(RARE).filter(([key, usual]) => (layer[key] ?? usual) !== usual);
  return [...Object.entries(kinds[layer.kind]?.settings ?? {}), ...brought].map(([key, usual]) => {
    const [value, label] = [layer[key] ?? usual, LABELS[key] ?? key];
    if (key in CHOICES) {
      return menuField(
        label,
        value,
        (choice) => setLayer(layer, { [key]: choice }),
        CHOICES[key].map((choice) => [choice, choice]),
      );
    }
    if (typeof usual === "boolean") {
      const box = el("input", {
        type: "checkbox",
        checked: value,
        "aria-label": `${rows[at].name} ${label}`,
      });
      box.onchange = () => setLayer(layer, { [key]: !value });
      return el("label", { class: "note" }, box, label);
    }
    if (key === "back") {
      const sources = ["input", ...rows.slice(0, at).map(({ name }) => name)].slice(0, -1);
      /** @type {[string, string][]} */
      const options = sources.map((name, i) => [String(at + 1 - i), name]);
      if (!options.some(([back]) => back === String(value))) options.unshift([String(value), "choose…"]);
      return menuField(
        "to the output of",
        String(value),
        (back) => setLayer(layer, { back: Number(back) }),
        options,
      );
    }
    // A model from elsewhere may have different settings for rows and columns.
    const pair = Array.isArray(value);
    return numberField(label, pair ? null : value, (typed) => setLayer(layer, { [key]: typed ?? usual }), {
      complain: page.complain,
      whole: !FRACTIONS.includes(key),
      placeholder: String(pair ? (value.length > 2 ? "by map" : shapeText(value)) : (layer.size ?? "")),
      name: `${rows[at].name} ${key}`,
    });
  });
}

/** @param {string} label @param {Sum | undefined} sum */
const cost = (label, [result, arithmetic] = ["", ""]) =>
  el(
    "td",
    { "data-label": label, class: arithmetic ? "" : "unchanged" },
    result !== "0" && el("b", {}, result),
    arithmetic && span("muted", arithmetic.includes("=") ? arithmetic : `= ${arithmetic}`),
  );

/** @param {Fields} layer @param {number} at @param {number} count @param {string} name */
function tools(layer, at, count, name) {
  /** @param {string} sign @param {string} label @param {number} to */
  const mover = (sign, label, to) =>
    button(
      sign,
      () => {
        moveLayer(layer, to - at);
        // The rows stay where they are and swap contents, so the focus has to follow.
        const moved = page.root.querySelector(`[data-at="${to}"] [data-move="${label}"]`);
        if (moved instanceof HTMLElement) moved.focus();
      },
      { disabled: to < 0 || to >= count, "aria-label": `Move ${name} ${label}`, "data-move": label },
    );
  return [
    mover("↑", "up", at - 1),
    mover("↓", "down", at + 1),
    button("✕", () => removeLayer(layer), { "aria-label": `Remove ${name}` }),
  ];
}

/** @param {Checked} checked @param {Palette} palette */
export function layerTable({ design: { layers }, rows, input }, palette) {
  const lines = rows.map((row, at) => {
    const [layer, { name, problem }] = [layers[at], row];
    const about = palette.kinds[layer?.kind];
    const fixed = at === layers.length ? "Dense, with a score for each class" : "Scores into probabilities";
    const title = button(name, () => update({ chosen: state.chosen === at ? null : at }), {
      class: "plain",
      title: about?.sentence,
      "aria-pressed": String(state.chosen === at),
    });
    return el(
      "tr",
      {
        "data-at": at,
        "data-name": name,
        class: `${state.chosen === at ? "chosen" : ""} ${problem ? "misfit" : ""}`,
      },
      el("th", { scope: "row" }, layer ? title : name),
      el(
        "td",
        {},
        div(
          "row",
          ...(layer
            ? [span("kind", about?.title ?? ""), ...settings(layer, at, palette, rows)]
            : [span("note", fixed)]),
        ),
      ),
      ...(problem
        ? [el("td", { colspan: 3 }, div("trouble", `It does not fit: ${problem}.`))]
        : [cost("Output", row.shape), cost("Weights", row.parameters), cost("Sees", row.field)]),
      el("td", { class: "tools" }, ...(layer ? tools(layer, at, layers.length, name) : [])),
    );
  });
  const heads = ["Layer", "Settings", "Output", "Weights + biases", "Receptive field", ""];
  return el(
    "table",
    { class: "layers" },
    el("thead", {}, el("tr", {}, ...heads.map((head) => el(head ? "th" : "td", {}, head)))),
    el(
      "tbody",
      {},
      el(
        "tr",
        {},
        el("th", { scope: "row" }, "input"),
        el("td", {}, span("note", input[0] === 3 ? "Red, green and blue" : "One grey channel")),
        el("td", { colspan: 4 }, el("b", {}, shapeText(input))),
      ),
      ...lines,
    ),
  );
}
