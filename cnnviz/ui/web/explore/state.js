// Everything that the Explore page knows. It outlives a change of page, and part of it a reload.

import { createStore } from "../shared/store.js";

/** @import { Layer, Maps, Network, Prediction, View } from "../shared/types.js" */

/**
 * @typedef {number[]} Stroke x, y, x, y, … in whole pad units.
 *
 * @typedef {object} Source What is on the pad.
 * @property {Stroke[]} strokes
 * @property {{id: string, name: string, preview: string}} [picture]
 * @property {boolean} [sample] A sample gives way to the first stroke.
 *
 * @typedef {object} Start What the server offers.
 * @property {{name: string, caption: string}[]} models
 * @property {{name: string, strokes: Stroke[]}[]} drawings
 * @property {{name: string, url: string}[]} pictures
 * @property {number} penWidth
 * @property {number} maxPoints
 * @property {number} maxFileBytes
 *
 * @typedef {object} Frame
 * @property {Map<View, Maps>} maps
 * @property {Prediction} [prediction]
 */

const STORAGE_KEY = "cnnviz-explore";
const KEPT = /** @type {const} */ (["model", "source", "steps"]);

const initial = {
  theme: "light",
  model: "digits",
  network: /** @type {Network | null} */ (null),
  source: /** @type {Source} */ ({ strokes: [] }),
  steps: { crop: true, centre: true, evenWidth: true },
  tab: /** @type {"draw" | "upload" | "camera" | "samples"} */ ("draw"),
  penDown: false,
  /** The layer whose maps or filters are opened out. */
  sheet: /** @type {{layer: Layer, filters: boolean} | null} */ (null),
  reading: false,
  /** What each part of the page needs in a frame. */
  views: /** @type {Record<string, View[]>} */ ({}),
  /** Null while there is nothing true to show. */
  frame: /** @type {Frame | null} */ (null),
  connected: true,
  notice: "",
};

const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
export const isFirstVisit = !stored.source;
export const { state, update, watch } = createStore(
  /** @type {typeof initial} */ ({ ...initial, ...stored }),
);

addEventListener("pagehide", () => {
  if (!state.network) return;
  sessionStorage.setItem(
    STORAGE_KEY,
    JSON.stringify(Object.fromEntries(KEPT.map((key) => [key, state[key]]))),
  );
});

/** @param {string} part @param {View[]} views */
export const need = (part, views) => update({ views: { ...state.views, [part]: views } });

/** @param {Error} error */
export const complain = (error) => update({ notice: error.message });

export const isBlank = () => !state.source.picture && state.source.strokes.length === 0;

/** The network, as requests name it. */
export const subject = () => ({ model: state.network?.model, stamp: state.network?.stamp });

/** The network and its input, as requests name them. */
export function scene() {
  const { source, steps } = state;
  return { ...subject(), strokes: source.strokes, picture: source.picture?.id, steps };
}

/** A layer by name. The input passes for one. @param {Network} network @param {string} name @returns {Layer} */
export function layerOf(network, name) {
  const input = { name, kind: name, title: "Input", label: "Input", inputs: [], scale: name, limit: 1 };
  const sentence = "To the network a picture is a grid of numbers, one for each pixel.";
  return (
    network.layers.find((layer) => layer.name === name) ?? {
      ...input,
      sentence,
      shape: network.input.shape,
      weightShape: null,
      weightLimit: 1,
    }
  );
}
