// Everything that the Explore page knows. It outlives a change of page, and part of it a reload.

import { recall, remember } from "../common/page/storage.js";
import { createStore } from "../common/page/store.js";

/** @import { CellExplanation, Findings, LabelledPicture, LayerInfo, Located, MenuEntry, NamedPicture, NetworkInfo, OnMap, OverVideo, Prediction, Segments } from "../generated/replies.js" */
/** @import { Maps, LayerView } from "../common/api/types.js" */
/** @import { Stroke } from "../common/controls/pen.js" */

/**
 * @typedef {object} Source What is on the pad.
 * @property {Stroke[]} strokes
 * @property {NamedPicture | LabelledPicture} [picture]
 * @property {{part?: string, true?: number, predicted?: number}} [among] The mistakes that it is one of.
 * @property {number} [turn] Quarter turns of an upload, clockwise.
 * @property {boolean} [sample] A sample gives way to the first stroke.
 * @property {string} [suits] The model that a lesson's picture was made for.
 * @property {boolean} [asIs] It is that model's input already, and is not prepared again.
 * @property {boolean} [lent] It is a lesson's sample or a data set's picture, and lies over what was on the pad.
 * @property {string} [scan] The name of the built-in scan that the picture is.
 * @property {Stroke[]} [unfitted] The drawing as it was made, while a low pad has it moved or shrunk.
 *
 * @typedef {object} Cell
 * @property {string} layer
 * @property {number[]} [index] Without one, the server picks the cell on the strongest path to the answer.
 *
 * @typedef {{layer: string, filter: number, kernels: Record<number, number[]>, bias?: number, off?: boolean}} Edit
 *
 * @typedef {object} Frame
 * @property {Map<LayerView, Maps>} maps
 * @property {Prediction} [prediction]
 * @property {boolean} [several] There are several digits, so the prediction is no answer.
 * @property {OverVideo} [overVideo] Where the input lies on the camera's picture, and Grad-CAM.
 * @property {Findings | null} [found] If it does not classify.
 * @property {Record<string, number[]>} [listed] The values of the short outputs beside the main one.
 * @property {Segments & {winners: Uint16Array}} [segments] A segmentation's answer, with each pixel's class.
 */

const STORAGE_KEY = "cnnviz-explore";
const KEPT = /** @type {const} */ (["model", "opened", "source", "steps"]);

export const UNDISTORTED = { right: 0, down: 0, turn: 0, scale: 1, noise: 0 };
/** The keys that a trace depends on. */
export const SCENE = /** @type {const} */ (["network", "edits", "source", "live", "steps", "distortion"]);

/** What the server has answered. Each is null while there is nothing true to show. */
export const NO_ANSWERS = {
  frame: /** @type {Frame | null} */ (null),
  explanation: /** @type {CellExplanation | null} */ (null),
  pointed: /** @type {Located | null} */ (null),
  onMap: /** @type {OnMap | null} */ (null),
  changes: /** @type {Record<string, number> | null} */ (null),
};

/** What makes sense only for one network. */
export const NO_CHOICES = {
  cell: /** @type {Cell | null} */ (null),
  hover: /** @type {Cell | null} */ (null),
  pinned: false,
  /** The cells that led here, by clicks on their terms. */
  trail: /** @type {Cell[]} */ ([]),
  /** The input channel that is open, in a convolution's explanation. */
  kernel: /** @type {number | null} */ (null),
  /** How many parts of the explanation are revealed. */
  part: Number.POSITIVE_INFINITY,
  /** The map is hidden beyond the cell, so that stepping fills it in. */
  filling: false,
  walking: false,
  trueClass: /** @type {number | null} */ (null),
  target: /** @type {number | null} */ (null),
  camLayer: "",
  filter: /** @type {{layer: string, index: number, kernel?: number} | null} */ (null),
  edits: /** @type {Edit[]} */ ([]),
  distortion: UNDISTORTED,
  /** The layers whose data maps are on screen. A new array asks for the input's place on them again. */
  mapLayers: /** @type {string[] | null} */ (null),
  /** The name of the block that is open, in a folded network. */
  block: /** @type {string | null} */ (null),
  /** Wide layers show the maps that matter most to this class, in place of the most varied. */
  mapsFor: /** @type {number | null} */ (null),
};

const initial = {
  theme: "light",
  model: "digits",
  /** The saving of its file that was opened last. */
  opened: /** @type {{model: string, stamp: string} | null} */ (null),
  /** What has become of the model. Unlike a notice, it outlasts the next stroke. */
  news: "",
  models: /** @type {MenuEntry[]} */ ([]),
  network: /** @type {NetworkInfo | null} */ (null),
  /** The network at its own size. A detector's input and maps grow to hold an uploaded page. */
  described: /** @type {NetworkInfo | null} */ (null),
  source: /** @type {Source} */ ({ strokes: [], sample: true }),
  steps: { crop: true, centre: true, evenWidth: true },
  tab: /** @type {"draw" | "upload" | "camera" | "samples"} */ ("draw"),
  penDown: false,
  /** The network reads the camera, in place of `source`. */
  live: false,
  /** While it does, the frame whose answer is on show, as a data URL. It is never stored. */
  shot: /** @type {string | null} */ (null),
  /** Why that frame has no answer, if it has none. */
  unread: "",
  /** The camera is on. Out of view it is off, and the last frame stays. */
  filming: false,
  /** Counts the video's frames. */
  filmed: 0,
  /** Grad-CAM lies over the video. */
  showCam: true,
  /** The layer whose maps or filters are opened out. */
  sheet: /** @type {{layer: LayerInfo, filters: boolean} | null} */ (null),
  reading: false,
  /** A large network is loading, or has not yet answered. */
  waiting: false,
  /** The server is busy, so the explanation is of an earlier moment until the pen lifts. */
  hurried: false,
  /** Where a link asked to go, until the network has arrived. */
  link: /** @type {{layer: string | null, block: string | null, mapsFor: string | null, tab: string | null, index?: number[], sample: string | null, turn?: number} | null} */ (
    null
  ),
  /** What each part of the page needs in a frame. */
  views: /** @type {Record<string, LayerView[]>} */ ({}),
  panel:
    /** @type {"welcome" | "tour" | "arithmetic" | "edit" | "distort" | "why" | "probes" | "excite" | "truth" | "teach"} */ (
      "arithmetic"
    ),
  /** The panel takes the network's place. */
  enlarged: false,
  ...NO_ANSWERS,
  ...NO_CHOICES,
  connected: true,
  notice: "",
};

function stored() {
  try {
    return JSON.parse(recall(STORAGE_KEY) ?? "{}");
  } catch {
    return {};
  }
}

export const { state, update, watch } = createStore(
  /** @type {typeof initial} */ ({ ...initial, ...stored() }),
);

function store() {
  const kept = Object.fromEntries(KEPT.map((key) => [key, state[key]]));
  remember(STORAGE_KEY, JSON.stringify(kept));
}

// After each stroke, since a tab that crashes or is discarded gets no last word.
watch([...KEPT, "penDown"], () => state.penDown || store());
addEventListener("pagehide", store);

/** @param {string} part @param {LayerView[]} views */
export const need = (part, views) => update({ views: { ...state.views, [part]: views } });

/** @param {Error} error */
export const complain = (error) => update({ notice: error.message });

export const isBlank = () => !state.live && !state.source.picture && state.source.strokes.length === 0;

/** The picture that the network is reading, if it is a data set's. */
export function labelled() {
  const { picture } = state.source;
  return !state.live && picture && "row" in picture ? picture : null;
}

export const UNSETTLED = "First settle how this model takes its pictures.";

/** The model does not know how it takes its pictures. Only the example from cnnviz.show is a tensor already. */
export const cannotBeRead = () =>
  Boolean(state.network?.input.unknown.length) &&
  (state.filming || state.live || state.source.picture?.id !== state.network?.model);

/** The network, as requests name it. */
export const subject = () => ({
  model: state.network?.model,
  stamp: state.network?.stamp,
  edits: state.edits,
});

/** @param {string} dataUrl */
export const base64Of = (dataUrl) => dataUrl.slice(dataUrl.indexOf(",") + 1);

/** The network and its input, as requests name them. @param {string | null} shot A frame of video. */
export function scene(shot = state.shot) {
  const { steps, distortion } = state;
  const source = shot ? /** @type {Source} */ ({ strokes: [] }) : state.source;
  return {
    ...subject(),
    shot: shot ? { jpeg: base64Of(shot) } : undefined,
    strokes: source.strokes,
    picture: source.picture?.id,
    turn: source.turn,
    asIs: source.asIs && source.suits === state.network?.model,
    steps,
    distortion,
  };
}

/** A layer by name. The input passes for one. @param {NetworkInfo} network @param {string} name @returns {LayerInfo} */
export function layerOf(network, name) {
  const layer = network.layers.find((layer) => layer.name === name);
  return layer ?? { ...network.inputLayer, name, shape: network.input.shape };
}

/** The class names, if this layer has a cell for each. @param {NetworkInfo} network @param {LayerInfo} layer */
export function classesOf({ layers, classes }, layer) {
  const last = layers[layers.length - 1];
  return layer === last || layer.name === last.inputs[0] ? classes : [];
}

/** What a cell of the output stands for, as in " · bx". @param {NetworkInfo} network @param {LayerInfo} layer @param {number[]} index */
export const meaningOf = ({ layers, outputNames }, layer, [first]) =>
  outputNames.length && layers.slice(-2).includes(layer) ? ` · ${outputNames[first]}` : "";

/** As a share of its width. A network that finds things on a page has a pad of that page's shape. */
export function padHeight() {
  const input = state.described?.input;
  return input?.preparation === "scene" ? Math.min(input.shape[1] / input.shape[2], 1) : 1;
}

export const isDistorted = () => JSON.stringify(state.distortion) !== JSON.stringify(UNDISTORTED);
