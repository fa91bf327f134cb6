// The samples that suit the network.

import { addressOf } from "../../common/api/server.js";
import { button, div, el, fill, svg } from "../../common/page/dom.js";
import { PAD_UNITS } from "../../generated/limits.js";
import { isBlank, padHeight, state, update, watch } from "../state.js";
import { fitted } from "./fitting.js";
import { replaceSource } from "./history.js";
import { openPicture } from "./pictures.js";

/** @import { Sample, Scan } from "../../generated/replies.js" */
/** @import { Source } from "../state.js" */

/** @param {Sample} sample @returns {Source} */
const sourceOf = ({ strokes, picture }) => ({
  strokes,
  picture: picture && { ...picture, preview: addressOf(picture.preview) },
  sample: true,
});

/** What tells one sample from another. @param {Pick<Source, "strokes" | "picture">} source */
const identityOf = ({ strokes, picture }) => picture?.id ?? String(strokes);

/** The name of the network's sample or scan that is on the pad, if one is. */
export function sampleOnPad() {
  const { described, source } = state;
  const scan = described?.scans.find(({ name }) => name === source.scan);
  return (scan ?? described?.samples.find((each) => identityOf(each) === identityOf(source)))?.name;
}

/** Put one of the network's samples or scans on the pad. @param {string} name @param {number} [turn] A scan's. */
export async function openSample(name, turn) {
  const sample = state.described?.samples.find((each) => each.name === name);
  const scan = state.described?.scans.find((each) => each.name === name);
  if (scan) return openPicture(new File([await (await fetch(scan.url)).blob()], name), { scan: name, turn });
  if (!sample) return update({ notice: `This model has no sample named “${name}”.` });
  replaceSource(sourceOf(sample));
  update({ tab: "draw" });
}

export function galleryFace() {
  /** @param {string} name @param {Element} thumbnail */
  const choice = (name, thumbnail) =>
    button(thumbnail, () => openSample(name), {
      class: "plain",
      title: name,
      "aria-label": `Sample: ${name}`,
    });

  /** @param {Sample} sample @param {number} pen */
  function offered(sample, pen) {
    const source = sourceOf(sample);
    const frame = { viewBox: `0 0 ${PAD_UNITS} ${PAD_UNITS * padHeight()}`, "stroke-width": pen * PAD_UNITS };
    const thumbnail = source.picture
      ? el("img", { src: source.picture.preview, alt: "" })
      : svg("svg", frame, ...source.strokes.map((points) => svg("polyline", { points })));
    return choice(sample.name, thumbnail);
  }

  /** @param {Scan} scan */
  const scanned = ({ name, url }) => choice(name, el("img", { class: "scan", src: url, alt: "" }));

  const face = div("face gallery");
  watch(["described"], () => {
    if (!state.described) return;
    const { samples, scans, opening, pen, model } = state.described;
    face.style.setProperty("--across", String(Math.ceil(Math.sqrt(samples.length + scans.length))));
    fill(face, ...samples.map((sample) => offered(sample, pen)), ...scans.map(scanned));
    // A sample makes way for one that suits the network. Nobody's own work does.
    if (!state.source.sample) update({ source: fitted(state.source) });
    else if (state.source.suits !== model && !sampleOnPad())
      update({ source: { ...sourceOf(samples[opening]), lent: state.source.lent } });
  });
  // Undo can go back to before there was a network to choose a sample for.
  watch(["source"], () => {
    const { described, source } = state;
    const first = described?.samples[described.opening];
    if (first && source.sample && !source.suits && isBlank()) update({ source: sourceOf(first) });
  });
  return face;
}
