// The left column: the data, the network and the settings.

import { downloadWeights } from "../common/api/weights.js";
import { menuField, numberField } from "../common/controls/fields.js";
import { button, div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { counted } from "../common/text/format.js";
import { dataPart } from "./data.js";
import { begin, refreshChoices } from "./feed.js";
import { chooseNetwork, networkPart } from "./network.js";
import { attempt, chosenData, chosenStart, FRESH, plan, state, update } from "./state.js";

/** @import { Settings } from "../generated/replies.js" */

const MAIN_SETTINGS = 6;
/** @type {Record<string, string>} */
export const CAPTIONS = {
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
  if (preview?.problem && !preview.settings && !changed)
    return [
      el("h2", {}, "Settings"),
      span("note", "They are chosen to suit the data, once it can be trained on."),
    ];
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

/** The chosen network's title and megabytes, if its weights are not here yet. */
function toDownload() {
  const { name = "", caption = "", download } = state.models.find((x) => x.name === chosenStart()) ?? {};
  return download ? { name, title: caption.split(" · ")[0], megabytes: download } : null;
}

let downloading = false;

/** False if the user says no. */
async function hasWeights() {
  const wanted = toDownload();
  if (!wanted) return true;
  if (downloading) return false;
  downloading = true;
  try {
    return await downloadWeights(wanted.name, wanted.title, wanted.megabytes);
  } finally {
    downloading = false;
    await refreshChoices();
  }
}

function train() {
  // On an iPhone, a tap on a button leaves the focus in the box, whose text would go unread.
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur();
  if (Object.keys(state.mistyped).length > 0) return;
  const asked = plan();
  attempt(async () => (await hasWeights()) && begin(asked));
}

function trainFromScratch() {
  chooseNetwork(FRESH);
  train();
}

function aboutTraining() {
  const [{ preview }, wanted] = [state, toDownload()];
  if (wanted)
    return span(
      "note",
      `It first downloads ${wanted.title}'s weights, ${wanted.megabytes} MB. `,
      button("Or start from scratch", trainFromScratch, { class: "plain link" }),
    );
  return (
    preview &&
    span("note", `${counted(preview.steps)} ${preview.steps === 1 ? "step" : "steps"} of gradient descent`)
  );
}

/** Recorded data may lack a split, which only the Teach it tab can fill. */
function recordingLink() {
  const { key, summary, sizes } = chosenData() ?? {};
  return (
    summary?.recorded &&
    sizes?.includes(0) &&
    pageLink(
      `?teach=${key}&record=${["train", "validation", "test"][sizes.indexOf(0)]}`,
      "link",
      "Record them in Teach it →",
    )
  );
}

export function form() {
  const problem = formProblem();
  const ready = chosenData()?.download === null && !problem;
  return el(
    "section",
    { class: "card form", "aria-label": "What to train" },
    div("part", ...dataPart(), pageLink("?teach", "link note", "Or teach a network with your camera")),
    div("part", ...networkPart()),
    div("part", ...settingsPart()),
    div(
      "part launch",
      div("slot", problem && el("p", { class: "trouble", role: "alert" }, problem), recordingLink()),
      button("Train", train, { class: "primary", disabled: !ready }),
      ready && aboutTraining(),
    ),
  );
}
