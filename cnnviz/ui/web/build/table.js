// The layers as a table: their settings to edit, and what each comes to.

import { menuField, numberField } from "../common/controls/fields.js";
import { button, div, el, span } from "../common/page/dom.js";
import { shapeText } from "../common/text/format.js";
import {
  chooseLayer,
  isRearranging,
  moveLayer,
  page,
  placeNow,
  removeLayer,
  setLayer,
  state,
  update,
} from "./state.js";

/** @import { CheckedLayer, KindInfo, KindSetting, Palette, Sum } from "../generated/replies.js" */
/** @import { Checked } from "./state.js" */
/** @import { Fields } from "../common/page/draft.js" */

/** Rare settings that have been shown. One that is set back to its default keeps its box. */
const unusual = new Set();

const valuesText = (/** @type {number[]} */ values) => (values.length > 2 ? "by map" : shapeText(values));

/** @param {Fields} layer @param {string} name @param {KindSetting} setting @param {unknown} usual What an empty box means. */
function settingField(layer, name, { key, label, control, choices }, usual) {
  const value = layer[key] ?? usual;
  const set = (/** @type {unknown} */ chosen) => setLayer(layer, { [key]: chosen ?? usual });
  if (control === "menu")
    return menuField(
      label,
      value,
      set,
      choices.map((choice) => [choice, choice]),
    );
  if (control === "switch") {
    const box = el("input", {
      type: "checkbox",
      checked: value,
      "aria-label": `${name} ${label}`,
      onchange: () => set(!value),
    });
    return el("label", { class: "note" }, box, label);
  }
  // A model from elsewhere may have different settings for rows and columns, or for each map.
  const values = [value].flat();
  const several = new Set(values).size > 1;
  const text = several ? valuesText(values) : String(values[0] ?? "");
  const field = numberField(label, several ? null : values[0], set, {
    complain: page.complain,
    whole: control === "count",
    placeholder: several ? text : valuesText([usual ?? layer.size ?? []].flat()),
    name: `${name} ${key}`,
  });
  field.style.setProperty("--letters", String(text.length)); // cut short, 0.000001 would read as 0
  return field;
}

/** Where a skip connection starts. @param {Fields} layer @param {number} at @param {CheckedLayer[]} rows */
function skipField(layer, at, rows) {
  const sources = ["Input", ...rows.slice(0, at).map(({ label }) => label)].slice(0, -1);
  const value = String(layer.back ?? 2);
  /** @type {[string, string][]} */
  const options = sources.map((label, i) => [String(at + 1 - i), label]);
  if (!options.some(([back]) => back === value)) options.unshift([value, "choose…"]);
  return menuField("with the output of", value, (back) => setLayer(layer, { back: Number(back) }), options);
}

/** @param {Fields} layer @param {number} at @param {KindInfo} kind @param {CheckedLayer[]} rows */
function settings(layer, at, { settings, start, joins }, rows) {
  const { name, settings: used } = rows[at];
  for (const x of settings) if ((layer[x.key] ?? x.default) !== x.default) unusual.add(`${name} ${x.key}`);
  const inUse = settings.filter(({ key }) => used?.includes(key) ?? true);
  const shown = inUse.filter(({ key, shown }) => shown === "always" || unusual.has(`${name} ${key}`));
  const rare = inUse.filter((x) => x.shown === "more" && !shown.includes(x));
  const open = state.opened.includes(name);
  const toggle = () =>
    update({ opened: open ? state.opened.filter((x) => x !== name) : [...state.opened, name] });
  // In one order, so that a box stays where it is when its value makes it unusual.
  const fields = inUse.filter((x) => shown.includes(x) || (open && rare.includes(x)));
  return [
    ...fields.map((x) => settingField(layer, name, x, x.default ?? start?.[x.key] ?? null)),
    joins && skipField(layer, at, rows),
    rare.length > 0 &&
      button(open ? "Less" : "More", toggle, {
        class: "plain link more",
        "aria-label": `${open ? "Less" : "More"} of ${name}`,
        "aria-expanded": String(open),
      }),
  ];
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
  const isGone = placeNow(layer) < 0;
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
      {
        disabled: isGone || to < 0 || to >= count,
        "aria-label": `Move ${name} ${label}`,
        "data-move": label,
      },
    );
  return [
    mover("↑", "up", at - 1),
    mover("↓", "down", at + 1),
    button("✕", () => removeLayer(layer), { disabled: isGone, "aria-label": `Remove ${name}` }),
  ];
}

/** @param {Checked} checked @param {Palette} palette */
export function layerTable({ design: { layers }, rows, input }, palette) {
  // A number typed now would land in whichever layer comes to be in that row, or in none. So the boxes wait.
  const waits = isRearranging(layers);
  const lines = rows.map((row, at) => {
    const [layer, { name, label, problem }] = [layers[at], row];
    const about = palette.kinds[layer?.kind];
    const fixed = at === layers.length ? "Dense, with a score for each class" : "Scores into probabilities";
    const isChosen = Boolean(layer) && placeNow(layer) === state.chosen;
    const title = button(label, () => chooseLayer(layer), {
      disabled: Boolean(layer) && placeNow(layer) < 0,
      class: "plain",
      title: about?.sentence,
      "aria-pressed": String(isChosen),
    });
    return el(
      "tr",
      {
        "data-at": at,
        "data-name": name,
        class: `${isChosen ? "chosen" : ""} ${problem ? "misfit" : ""}`,
      },
      el(
        "th",
        { scope: "row" },
        layer ? title : label,
        layer && el("span", { class: "name muted", title: "Its name in the code" }, name),
      ),
      el(
        "td",
        {},
        el(
          "fieldset",
          { class: "row", disabled: waits },
          ...(layer ? (about ? settings(layer, at, about, rows) : []) : [span("note", fixed)]),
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
    { class: "layers", "aria-busy": String(waits) },
    el("thead", {}, el("tr", {}, ...heads.map((head) => el(head ? "th" : "td", {}, head)))),
    el(
      "tbody",
      {},
      el(
        "tr",
        {},
        el("th", { scope: "row" }, "Input"),
        el("td", {}, span("note", input[0] === 3 ? "Red, green and blue" : "One grey channel")),
        el("td", { colspan: 4 }, el("b", {}, shapeText(input))),
      ),
      ...lines,
    ),
  );
}
