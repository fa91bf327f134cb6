// Everything that the Train page knows. The runs themselves are on the server, so a reload loses none.

import { draft } from "../common/page/draft.js";
import { createPage } from "../common/page/page.js";

/** @import { FirstFilters, Heat } from "../generated/replies.js" */
/** @import { Data, Design } from "../common/page/draft.js" */
/** @import { Stroke } from "../common/controls/pen.js" */

/**
 * @typedef {object} Point
 * @property {number} step
 * @property {number} steps
 * @property {number} epoch
 * @property {number} seconds
 * @property {number} rate
 * @property {number} loss
 * @property {number} accuracy
 * @property {number} validation_loss
 * @property {number} validation_accuracy
 * @property {Record<string, number>} gradients
 *
 * @typedef {{accuracy: number, loss: number, calibration_error: number}} Report
 *
 * @typedef {object} Run A damaged one may have no more than its key, its status and its message.
 * @property {string} key
 * @property {number | null} number
 * @property {{data: string, extra: string | null, start: string | null, freeze: string | null}} plan
 * @property {Data} data
 * @property {string} network
 * @property {number} parameters
 * @property {number} examples
 * @property {Record<string, any>} settings
 * @property {string} status
 * @property {number | null} [place] In the queue.
 * @property {string | null} [message]
 * @property {Point[]} points
 * @property {number[]} snapshots
 * @property {string | null} [rescue] The key of a damaged run's latest weights that are whole.
 * @property {Report} [test] Once it has ended, with the rest.
 * @property {Report} validation
 * @property {number} step
 * @property {number} seconds
 * @property {string} device
 * @property {number[][]} confusion
 * @property {number[]} mistakes The cell that each kept mistake is in.
 * @property {number} [seen] How many test pictures have a copy among the training pictures.
 * @property {{count: number, before: number, after: number} | null} extra
 *
 * @typedef {object} Snapshot A network at one step.
 * @property {number} step
 * @property {FirstFilters | null} filters
 * @property {(Heat & {layer: string})[]} maps
 * @property {[string, number][]} answers
 *
 * @typedef {{id: string, name: string, preview: string}} Picture
 * @typedef {{data?: string, name: string, strokes: Stroke[]}} Drawn An example of the class of that name.
 * @typedef {{total: number, corrections: boolean, classes: {name: string, count: number, examples: [fingerprint: number, picture: string, split: string][]}[]}} Examples
 *
 * @typedef {object} Preview What the form's plan comes to.
 * @property {string} [problem] If there is one, the rest is from the last plan that had none.
 * @property {string} network
 * @property {number[]} input
 * @property {number} parameters
 * @property {number} examples
 * @property {number} steps
 * @property {Record<string, any>} settings
 * @property {[string, string][]} freezable Each layer to freeze up to, and its caption.
 */

const STORAGE_KEY = "cnnviz-train";

/** What lasts over a reload. */
const form = {
  /** "", "design", "preset:NAME" or "model:NAME". */
  network: "",
  freeze: "",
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

export const page = createPage("train", {
  ...form,
  .../** @type {{}} */ (JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}")),
  data: /** @type {Data[]} */ ([]),
  presets: /** @type {{name: string, title: string, design: Design}[]} */ ([]),
  models: /** @type {{name: string, caption: string, task?: string}[]} */ ([]),
  fields:
    /** @type {Record<string, {title: string, description: string, type: string, enum?: string[]}>} */ ({}),
  preview: /** @type {Preview | null} */ (null),
  /** Boxes whose text could not be read, by their settings' keys. There is no training until they are corrected. */
  mistyped: /** @type {Record<string, {typed: string, problem: string}>} */ ({}),
  more: false,

  /** Some of the chosen data. */
  seen: /** @type {Examples | null} */ (null),
  transfer: /** @type {{doing: string, share: number | null, stop: AbortController} | null} */ (null),
  skipped: /** @type {{skipped: [string, string][], count: number} | null} */ (null),
  adding: false,
  kind: "",
  camera: false,

  runs: /** @type {Run[]} */ ([]),
  run: /** @type {Run | null} */ (null),
  /** The snapshot on show. Null follows the newest. */
  step: /** @type {number | null} */ (null),
  samples: /** @type {Picture[]} */ ([]),
  sample: 0,
  snapshot: /** @type {Snapshot | null} */ (null),
  cell: /** @type {{index: number, pictures: Picture[]} | null} */ (null),
  savedAs: "",

  reading: /** @type {{best: number, probabilities: number[]} | null} */ (null),
  corrections: /** @type {Examples | null} */ (null),
});
export const { state, update, watch, attempt } = page;

const KEPT = /** @type {(keyof typeof form)[]} */ (Object.keys(form));
watch(KEPT, () =>
  sessionStorage.setItem(
    STORAGE_KEY,
    JSON.stringify(Object.fromEntries(KEPT.map((key) => [key, state[key]]))),
  ),
);

export const chosenData = () => state.data.find(({ key }) => key === draft.state.data);

/** @param {Run} run */
export const isUnderWay = ({ status }) => ["queued", "running", "paused", "stopping"].includes(status);

/** @param {Run} run */
export const runTitle = ({ number }) => (number ? `Run ${number}` : "A damaged run");

/** The key of the model or run that is to be fine-tuned. */
export const chosenStart = () =>
  state.network.startsWith("model:") ? state.network.slice("model:".length) : null;

/** The form, as the server takes it. */
export function plan() {
  const [{ network, freeze, examples, chosen, presets }, start] = [state, chosenStart()];
  const preset = presets.find(({ name }) => network === `preset:${name}`);
  const design = network === "design" ? draft.state.design : preset?.design;
  return {
    data: draft.state.data,
    design,
    start,
    freeze: (start && freeze) || null,
    examples,
    settings: chosen,
  };
}
