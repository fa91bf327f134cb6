// The samples that suit the network.

import { button, div, el, fill, svg } from "../../common/dom.js";
import { PAD_UNITS } from "../../common/pen.js";
import { ROOT } from "../../common/server.js";
import { padHeight, state, update, watch } from "../state.js";
import { replaceSource } from "./history.js";

/** @import { Sample } from "../../common/types.js" */
/** @import { Source } from "../state.js" */

/** @param {Sample} sample @returns {Source} */
export const sourceOf = ({ strokes, picture }) => ({
  strokes,
  picture: picture && { ...picture, preview: new URL(picture.preview, ROOT).href },
  sample: true,
});

const TALLEST = 0.7; // of the pad, for a drawing that is moved on to it

/** Move a drawing that a change of model has left hanging off the pad. It shrinks only if it must. */
function keepOnPad() {
  const { strokes } = state.source;
  const ys = strokes.flat().filter((_, i) => i % 2);
  const [top, bottom, room] = [Math.min(...ys), Math.max(...ys), padHeight() * PAD_UNITS];
  if (bottom <= room) return;
  const scale = Math.min((TALLEST * room) / (bottom - top), 1);
  const moved = (/** @type {number} */ at, /** @type {number} */ i) =>
    Math.round(
      i % 2 ? room / 2 + scale * (at - (top + bottom) / 2) : PAD_UNITS / 2 + scale * (at - PAD_UNITS / 2),
    );
  update({ source: { strokes: strokes.map((stroke) => stroke.map(moved)) } });
}

/** @param {(file: File) => void} open */
export function galleryFace(open) {
  /** @param {string} name @param {Element} thumbnail @param {() => void} choose */
  const choice = (name, thumbnail, choose) =>
    button(thumbnail, choose, { class: "plain", title: name, "aria-label": `Sample: ${name}` });

  /** @param {Sample} sample @param {number} pen */
  function offered(sample, pen) {
    const source = sourceOf(sample);
    const frame = { viewBox: `0 0 ${PAD_UNITS} ${PAD_UNITS * padHeight()}`, "stroke-width": pen * PAD_UNITS };
    const thumbnail = source.picture
      ? el("img", { src: source.picture.preview, alt: "" })
      : svg("svg", frame, ...source.strokes.map((points) => svg("polyline", { points })));
    return choice(sample.name, thumbnail, () => {
      replaceSource(source);
      update({ tab: "draw" });
    });
  }

  /** @param {{name: string, url: string}} scan */
  const scanned = ({ name, url }) =>
    choice(name, el("img", { class: "scan", src: url, alt: "" }), async () =>
      open(new File([await (await fetch(url)).blob()], name)),
    );

  const face = div("face gallery");
  watch(["described"], () => {
    if (!state.described) return;
    const { samples, scans, opening, input, model } = state.described;
    face.style.setProperty("--across", String(Math.ceil(Math.sqrt(samples.length + scans.length))));
    fill(face, ...samples.map((sample) => offered(sample, input.pen)), ...scans.map(scanned));
    // A sample makes way for one that suits the network. Nobody's own work does.
    const nameOf = (/** @type {Source} */ { strokes, picture }) => picture?.id ?? String(strokes);
    if (!state.source.sample) keepOnPad();
    else if (state.source.suits !== model && !samples.some((x) => nameOf(x) === nameOf(state.source)))
      update({ source: sourceOf(samples[opening]) });
  });
  return face;
}
