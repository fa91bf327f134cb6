// Everything that the Train page knows. The runs themselves are on the server, so a reload loses none.

import { draft } from "../common/page/draft.js";
import { createPage } from "../common/page/page.js";
import { recall, remember } from "../common/page/storage.js";

/** @import { Heading, KeptCorrections, ListedData, MenuEntry, Mistakes, NamedPicture, OfferedPreset, PlanPreview, Prediction, Result, RunDetails, RunState, SettingField, ShownData, SnapshotPreview, UploadedData } from "../generated/replies.js" */
/** @import { Stroke } from "../common/controls/pen.js" */

/**
 * @typedef {RunDetails & {heading: Heading, result: Result, mistakes: Mistakes}} TestedRun
 * @typedef {{data?: string, name: string, strokes: Stroke[]}} Drawn An example of the class of that name.
 * @typedef {PlanPreview & {problem?: string}} Preview With a problem, the rest is from the last plan that had none.
 */

const STORAGE_KEY = "cnnviz-train";
const FEW_PHOTOS = 2000; // to train on
/** The first is the quickest and the smallest to download, and learns new classes as well as the second. */
const SUGGESTED = ["mobilenetv3-small", "resnet18"];
export const FRESH = "fresh";

/** What lasts over a reload. */
const form = {
  /** "" for whatever suits the data, FRESH for the same but never pretrained, "design", "preset:NAME" or "model:NAME". */
  network: "",
  /** A layer's name, "" for no layers, or null for whatever suits. */
  frozenUpTo: /** @type {string | null} */ (null),
  examples: /** @type {number | null} */ (null),
  /** Only those that the user has set. */
  chosen: /** @type {Record<string, string | number>} */ ({}),
  /** The key of the run on show. */
  showing: "",
  /** The keys of the runs that are ticked. */
  compared: /** @type {string[]} */ ([]),
  /** The data is on show, in place of a run. */
  browsing: false,
  /** The class that new examples go into. By name, since its number changes when another is deleted. */
  collecting: /** @type {{data: string, name: string} | null} */ (null),
  /** Drawings that the server did not get, and that cannot go back to the pad. */
  unsent: /** @type {Drawn[]} */ ([]),
  /** On the pad that collects examples. */
  strokes: /** @type {Stroke[]} */ ([]),
  /** On the pad that tries a run. */
  trial: /** @type {Stroke[]} */ ([]),
};

const initial = {
  ...form,
  .../** @type {{}} */ (JSON.parse(recall(STORAGE_KEY) ?? "{}")),
  data: /** @type {ListedData[]} */ ([]),
  presets: /** @type {OfferedPreset[]} */ ([]),
  models: /** @type {MenuEntry[]} */ ([]),
  fields: /** @type {Record<string, SettingField>} */ ({}),
  preview: /** @type {Preview | null} */ (null),
  /** Boxes whose text could not be read, by their settings' keys. There is no training until they are corrected. */
  mistyped: /** @type {Record<string, {typed: string, problem: string}>} */ ({}),
  more: false,

  /** Some of the chosen data. */
  seen: /** @type {ShownData | null} */ (null),
  transfer: /** @type {{doing: string, share: number | null, stop: AbortController} | null} */ (null),
  skipped: /** @type {UploadedData | null} */ (null),
  adding: false,
  kind: "",
  camera: false,

  runs: /** @type {RunState[]} */ ([]),
  run: /** @type {RunDetails | null} */ (null),
  /** The snapshot on show. Null follows the newest. */
  step: /** @type {number | null} */ (null),
  samples: /** @type {NamedPicture[]} */ ([]),
  sample: 0,
  snapshot: /** @type {SnapshotPreview | null} */ (null),
  cell: /** @type {{index: number, pictures: NamedPicture[]} | null} */ (null),
  savedAs: "",
  /** What unfreezing more of a run would come to, or why it cannot be done. */
  secondStep: /** @type {{after: string, preview: PlanPreview | string} | null} */ (null),

  reading: /** @type {Prediction | null} */ (null),
  corrections: /** @type {KeptCorrections | null} */ (null),
};

export const page = createPage("train", initial, ["run"]); // a run's progress brings its newest snapshot
export const { state, update, watch, attempt } = page;

const KEPT = /** @type {(keyof typeof form)[]} */ (Object.keys(form));
watch(KEPT, () =>
  remember(STORAGE_KEY, JSON.stringify(Object.fromEntries(KEPT.map((key) => [key, state[key]])))),
);

export const chosenData = () => state.data.find(({ key }) => key === draft.state.data);

/** @param {RunState} run */
export const isUnderWay = ({ status }) => ["queued", "running", "paused", "stopping"].includes(status);

/** @param {RunState} run */
export const runTitle = ({ number }) => (number ? `Run ${number}` : "A damaged run");

/** @param {RunDetails | null} run @returns {run is TestedRun} */
export const isTested = (run) => Boolean(run?.heading && run.result && run.mistakes);

/** For a small set of photos, a pretrained network. One that is here already comes first. */
export function suggestedStart() {
  const data = chosenData();
  if (data?.summary?.preparation !== "photo" || data.sizes[0] > FEW_PHOTOS) return null;
  const isHere = (/** @type {string} */ wanted) => state.models.some((x) => x.name === wanted && !x.download);
  return SUGGESTED.find(isHere) ?? SUGGESTED[0];
}

/** The key of the model or run that is to be fine-tuned. */
export function chosenStart() {
  if (!state.network) return suggestedStart();
  return state.network.startsWith("model:") ? state.network.slice("model:".length) : null;
}

/** The form, as the server takes it. */
export function plan() {
  const [{ network, frozenUpTo, examples, chosen, presets }, start] = [state, chosenStart()];
  const preset = presets.find(({ name }) => network === `preset:${name}`);
  const design = network === "design" ? draft.state.design : preset?.design;
  return {
    data: draft.state.data,
    design,
    start,
    freeze: start ? frozenUpTo : null,
    examples,
    settings: chosen,
  };
}
