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

/** The attached data's pictures. @returns {Sample[]} */
const dataSamples = () =>
  state.described?.data?.samples.map((picture) => ({
    name: `${picture.label} (${picture.name})`,
    strokes: [],
    picture,
  })) ?? [];

/** A model with the user's own data opens on that. */
function openingSample() {
  const [first] = dataSamples();
  return first && !state.described?.data?.samples[0].public
    ? first
    : state.described?.samples[state.described.opening];
}

/** @param {Sample} sample */
function putOnPad(sample) {
  replaceSource(sourceOf(sample));
  update({ tab: "draw" });
}

/** Put one of the network's samples or scans on the pad. @param {string} name @param {number} [turn] A scan's. */
export async function openSample(name, turn) {
  const sample = state.described?.samples.find((each) => each.name === name);
  const scan = state.described?.scans.find((each) => each.name === name);
  if (scan) return openPicture(new File([await (await fetch(scan.url)).blob()], name), { scan: name, turn });
  if (!sample) return update({ notice: `This model has no sample named “${name}”.` });
  putOnPad(sample);
}

export function galleryFace() {
  /** @param {string} name @param {Element} thumbnail @param {() => void} open */
  const choice = (name, thumbnail, open) =>
    button(thumbnail, open, {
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
    return choice(sample.name, thumbnail, () => putOnPad(sample));
  }

  /** @param {Scan} scan */
  const scanned = ({ name, url }) =>
    choice(name, el("img", { class: "scan", src: url, alt: "" }), () => openSample(name));

  const face = div("face gallery");
  watch(["described"], () => {
    if (!state.described) return;
    const [{ samples, scans, pen, model }, real, first] = [state.described, dataSamples(), openingSample()];
    // The attached data's pictures take the place of MNIST's.
    fill(
      face,
      ...[...real, ...samples].map((each) => offered(each, pen)),
      ...(real.length ? [] : scans.map(scanned)),
    );
    face.style.setProperty("--across", String(Math.ceil(Math.sqrt(face.children.length))));
    const suits =
      state.source.suits === model ||
      sampleOnPad() ||
      real.some((each) => identityOf(each) === identityOf(state.source));
    // A sample makes way for one that suits the network. Nobody's own work does.
    if (!state.source.sample) update({ source: fitted(state.source) });
    else if (first && !suits) update({ source: { ...sourceOf(first), lent: state.source.lent } });
  });
  // Undo can go back to before there was a network to choose a sample for.
  watch(["source"], () => {
    const [{ source }, first] = [state, openingSample()];
    if (first && source.sample && !source.suits && isBlank()) update({ source: sourceOf(first) });
  });
  return face;
}
