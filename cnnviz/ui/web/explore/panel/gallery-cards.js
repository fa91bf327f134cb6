// One channel's optimised input and real patches: as a card in the gallery, or large.

import { button, div, el, fill, range, span, write } from "../../common/page/dom.js";
import { counted, fixed, shapeText } from "../../common/text/format.js";
import { layerOf, state } from "../state.js";
import { openFeature, scoresOf } from "./gallery-state.js";
import { paintPicture, placeOnInput } from "./picture.js";

/** @import { Heat, Ideal, NetworkInfo, RealPatch, RealPatches } from "../../generated/replies.js" */

/**
 * @typedef {{layer: string, index: number}} Channel
 * @typedef {object} Card
 * @property {Channel} channel
 * @property {HTMLElement} element
 * @property {(ideal: Ideal) => void} showIdeal
 * @property {(found: RealPatches) => void} showPatches
 */

export const PATCHES_A_CARD = 3;
const CRISP = 32; // pixels. A picture up to this size shows each as a square

/** @param {NetworkInfo} network @param {string} name */
export function unitOf(network, name) {
  const { filterShape, shape } = layerOf(network, name);
  return name === scoresOf(network)
    ? "Class"
    : filterShape
      ? "Filter"
      : shape.length === 3
        ? "Map"
        : "Neuron";
}

/** @param {NetworkInfo} network @param {Channel} channel */
export const nameOf = (network, { layer, index }) =>
  layer === scoresOf(network) ? network.classes[index] : `${unitOf(network, layer)} ${counted(index + 1)}`;

/** @param {Channel} channel */
const isOff = ({ layer, index }) =>
  state.edits.some((edit) => edit.off && edit.layer === layer && edit.filter === index);

/** Show a picture in a frame. A growing one keeps its element, so that it does not flicker. @param {HTMLElement} frame @param {string | Heat} picture @param {number[]} size */
function put(frame, picture, size) {
  const shown =
    frame.firstElementChild ?? frame.appendChild(el(typeof picture === "string" ? "img" : "canvas"));
  shown.classList.toggle("crisp", typeof picture !== "string" || Math.max(...size) <= CRISP);
  if (typeof picture === "string") Object.assign(shown, { src: picture, alt: "" });
  else paintPicture(/** @type {HTMLCanvasElement} */ (shown), picture);
  return frame;
}

/** @param {NetworkInfo} network @param {Channel} channel @returns {Card} */
export function smallCard(network, channel) {
  const [ideal, patches] = [span("frame"), span("strip", ...range(PATCHES_A_CARD).map(() => span("frame")))];
  const name = nameOf(network, channel) + (isOff(channel) ? " (off)" : "");
  const element = button(null, () => openFeature(channel.layer, channel.index), {
    class: "plain feature",
    title: `${name}: open it large`,
    "aria-busy": "true",
    "data-testid": "feature",
  });
  fill(element, ideal, patches, span("name", name));
  return {
    channel,
    element,
    showIdeal({ picture, size, value }) {
      put(ideal, picture, size);
      element.setAttribute("aria-busy", String(value === null));
    },
    showPatches(found) {
      const best = found.patches.slice(0, PATCHES_A_CARD);
      fill(patches, ...best.map(({ picture, size }) => put(span("frame"), picture, size)));
    },
  };
}

/** @param {NetworkInfo} network @param {RealPatch} patch */
function realPatch({ input }, { picture, size, value, name, whole }) {
  const frame = put(div("frame"), picture, size);
  if (whole) {
    const inset = put(div("whole"), whole[0], input.shape.slice(1));
    inset.style.aspectRatio = `${input.shape[2]} / ${input.shape[1]}`;
    inset.append(el("i", { style: placeOnInput(whole[1]) }));
    frame.append(inset);
  }
  return el("figure", {}, frame, el("figcaption", {}, span("value", fixed(value, 2)), el("small", {}, name)));
}

/** @param {NetworkInfo} network @param {Channel} channel @param {HTMLElement} meaning For what the numbers are. @returns {Card} */
export function largeCard(network, channel, meaning) {
  const [frame, value, about] = [div("frame"), span("value"), el("small")];
  const ideal = el("figure", { "data-testid": "ideal", "aria-busy": "true" });
  fill(ideal, frame, el("figcaption", {}, value, about));
  const patches = el("div", { class: "patches", "data-testid": "patches" });
  const words = { numbers: "", crops: "" };
  const explain = () =>
    write(
      meaning,
      isOff(channel) ? "This map is switched off, so nothing excites it." : words.numbers + words.crops,
    );
  explain();
  return {
    channel,
    element: div(
      "opened",
      div("made", el("h3", {}, "Optimised input"), ideal),
      div("real", el("h3", {}, "Strongest real patches"), patches),
    ),
    showIdeal(made) {
      put(frame, made.picture, made.size);
      write(value, made.value === null ? "…" : fixed(made.value, 2));
      write(about, `${shapeText(made.size)} px`);
      ideal.setAttribute("aria-busy", String(made.value === null));
      const { label, shape } = layerOf(network, made.measuredAt);
      words.numbers =
        shape.length === 1 && made.layer === scoresOf(network)
          ? "Each number is the class's score on that picture, not a probability. The optimised input need not look like the class: it exaggerates whatever tells this class from the others, and nothing makes it a real picture."
          : `Each number is one cell of “${label}” on that picture, before the next activation.`;
      explain();
    },
    showPatches(found) {
      fill(patches, ...found.patches.map((patch) => realPatch(network, patch)));
      if (!found.patches.length && found.searched)
        fill(patches, el("p", { class: "muted" }, "None: it gives the same value whatever the picture."));
      words.crops = found.patches.some(({ whole }) => whole)
        ? " It reads more of the picture (inset) than the patch, but the patch counts most."
        : "";
      explain();
    },
  };
}
