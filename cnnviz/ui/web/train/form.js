// The left column: the data, the network and the settings.

import { menu, menuField, numberField } from "../common/controls/fields.js";
import { button, div, el, span } from "../common/page/dom.js";
import { draft } from "../common/page/draft.js";
import { pageLink } from "../common/page/links.js";
import { counted, shapeText } from "../common/text/format.js";
import { dataPart } from "./data.js";
import { begin } from "./feed.js";
import { attempt, chosenData, chosenStart, plan, runTitle, state, update } from "./state.js";

/** @import { Settings } from "../generated/replies.js" */
/** @import { Option } from "../common/controls/fields.js" */

const MAIN_SETTINGS = 6;
/** @type {Record<string, string>} */
const CAPTIONS = {
  adam: "Adam",
  sgd: "SGD + momentum",
  muon: "Muon",
  "one-cycle": "One cycle",
  cosine: "Cosine",
  steps: "Three steps",
  constant: "Constant",
  none: "None",
  warp: "Warp",
  shift: "Shift",
  "shift-flip": "Shift and flip",
};

function networkPart() {
  const { network, freeze, preview, presets, models, runs } = state;
  /** @type {Record<string, Option[]>} */
  const options = {
    "Start fresh": [
      ["", "Suited to the data"],
      .../** @type {Option[]} */ (draft.state.design ? [["design", "Your design"]] : []),
      ...presets.map(({ name, title }) => /** @type {Option} */ ([`preset:${name}`, title])),
    ],
    "Fine-tune a model": models
      .filter(({ task }) => task === "classes")
      .map(({ name, caption }) => [`model:${name}`, caption]),
    "Fine-tune a run": runs.filter(({ result }) => result).map((run) => [`model:${run.key}`, runTitle(run)]),
  };
  // A menu that lacked the choice would name another. A link can choose any model, and any snapshot.
  const start = chosenStart();
  if (start && !Object.values(options).some((some) => some.some(([key]) => key === network)))
    options["Fine-tune a model"].push([network, models.find(({ name }) => name === start)?.caption ?? start]);
  /** @type {Option[]} */
  const freezable = (preview?.freezable ?? []).map(([until, name]) => [until, `Up to ${name}`]);
  if (freeze && !freezable.some(([until]) => until === freeze)) freezable.push([freeze, `Up to ${freeze}`]);
  return [
    div("row", el("h2", { class: "grow" }, "Network"), pageLink("build", "link note", "Build your own")),
    menu("Network", network, (chosen) => update({ network: chosen, freeze: "" }), options),
    start &&
      menuField("Freeze", freeze, (until) => update({ freeze: until }), [["", "No layers"], ...freezable]),
    preview?.network &&
      !preview.problem &&
      el(
        "p",
        { class: "note" },
        `${preview.network}: ${counted(preview.parameters)} weights, on ${shapeText(preview.input)}.`,
      ),
  ];
}

/**
 * A box that keeps what was typed in it, even if that is refused.
 * @param {string} key @param {string} title @param {number | null} value @param {boolean} whole
 * @param {(value: number | null) => void} set
 */
function settingBox(key, title, value, whole, set) {
  /** @param {number | null} typed */
  function accept(typed) {
    set(typed);
    const { [key]: _, ...mistyped } = state.mistyped;
    update({ mistyped });
  }
  return numberField(title, state.mistyped[key]?.typed ?? value, accept, {
    whole,
    complain: ({ message: problem }, typed) =>
      update({ mistyped: { ...state.mistyped, [key]: { typed, problem } } }),
  });
}

/** @param {number | null} examples */
function setExamples(examples) {
  const most = chosenData()?.sizes[0] ?? 0;
  if (examples !== null && examples < 2) throw new Error("it takes two or more.");
  if (examples !== null && examples > most)
    throw new Error(`the data has only ${counted(most)} to train on.`);
  update({ examples });
}

function settingsPart() {
  const { chosen, preview, fields, more, mistyped } = state;
  /** An emptied box goes back to its default. @param {string} key @param {string | number | null} value */
  function set(key, value) {
    const { [key]: _, ...others } = chosen;
    update({ chosen: value === null ? others : { ...others, [key]: value }, notice: "" });
  }
  const boxes = Object.entries(fields).map(([key, { title, description, type, enum: choices }]) => {
    const value = chosen[key] ?? preview?.settings?.[/** @type {keyof Settings} */ (key)] ?? null;
    const box = choices
      ? menuField(
          title,
          String(value),
          (to) => set(key, to),
          choices.map((x) => [x, CAPTIONS[x]]),
        )
      : settingBox(key, title, value === null ? null : Number(value), type === "integer", (to) =>
          set(key, to),
        );
    box.title = description;
    box.classList.toggle("set", key in chosen);
    return box;
  });
  const amount = settingBox("examples", "Pictures used", preview?.examples ?? null, true, setExamples);
  amount.classList.toggle("set", state.examples !== null);
  const changed = Object.keys({ ...chosen, ...mistyped }).length > 0 || state.examples !== null;
  return [
    div(
      "row",
      el("h2", { class: "grow" }, "Settings"),
      changed &&
        button("Reset", () => update({ chosen: {}, mistyped: {}, examples: null }), { class: "plain link" }),
      button(more ? "Fewer" : "More", () => update({ more: !more }), {
        class: "plain link",
        "aria-expanded": String(more),
      }),
    ),
    div(
      "settings",
      ...boxes.slice(0, MAIN_SETTINGS),
      amount,
      boxes.at(-1),
      ...(more ? boxes.slice(MAIN_SETTINGS, -1) : []),
    ),
  ];
}

const formProblem = () => Object.values(state.mistyped)[0]?.problem ?? state.preview?.problem;

function train() {
  // On an iPhone, a tap on a button leaves the focus in the box, whose text would go unread.
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  if (Object.keys(state.mistyped).length === 0) attempt(() => begin(plan()));
}

export function form() {
  const [{ preview }, problem] = [state, formProblem()];
  const ready = chosenData()?.download === null && !problem;
  return el(
    "section",
    { class: "card form", "aria-label": "What to train" },
    div("part", ...dataPart()),
    div("part", ...networkPart()),
    div("part", ...settingsPart()),
    div(
      "part launch",
      div("slot", problem && el("p", { class: "trouble", role: "alert" }, problem)),
      button("Train", train, { class: "primary", disabled: !ready }),
      ready &&
        preview &&
        span(
          "note",
          `${counted(preview.steps)} ${preview.steps === 1 ? "step" : "steps"} of gradient descent`,
        ),
    ),
  );
}
