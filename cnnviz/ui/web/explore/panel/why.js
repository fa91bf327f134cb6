// The tab of evidence for a class: Grad-CAM, saliency and occlusion, laid over the input.

import { job } from "../../common/api/jobs.js";
import { legend, paint } from "../../common/figures/heatmap.js";
import { div, el, fill } from "../../common/page/dom.js";
import { cannotBeRead, isBlank, SCENE, scene, state, UNSETTLED, update, watch } from "../state.js";
import { classMenu, menu } from "./menus.js";
import { pictureTile, placeOnInput } from "./picture.js";

/** @import { Evidence } from "../../generated/replies.js" */

const METHODS = {
  gradcam: [
    "Grad-CAM",
    "Blue marks where the chosen layer's maps speak for the class. They cover the dotted box.",
  ],
  saliency: ["Saliency", "Raising a blue pixel would raise the class's score. An orange one would lower it."],
  occlusion: [
    "Occlusion",
    "Covering a blue part lowers the class's score. Covering an orange part raises it.",
  ],
};

/** @param {Evidence} found */
function overlaid({ picture, evidence, footprint }) {
  const canvas = el("canvas", { class: "heatmap evidence", style: placeOnInput(footprint) });
  paint(canvas, evidence.cells[0], evidence.width, "activation");
  return pictureTile(picture, canvas);
}

/** @param {keyof typeof METHODS} method */
function card(method) {
  const [name, meaning] = METHODS[method];
  const [title, figure, scale] = [el("h2", {}, name), div("figure"), div("")];
  /** @type {Evidence | null} */
  let found = null;

  function show() {
    title.textContent = found ? `${name} for ${state.network?.classes[found.target]}` : name;
    fill(figure, found && overlaid(found));
    const empty = found?.evidence.cells[0].every((level) => level === 0);
    fill(
      scale,
      found &&
        (empty
          ? el("b", {}, "It is zero everywhere.")
          : legend("activation", found.evidence.limit, true, method !== "gradcam")),
    );
  }

  // A result carries its own picture and class, so one that is a moment old is still true.
  const work = job("why", "Working…", (result) => {
    found = result;
    show();
  });
  watch([...SCENE, "panel", "target", "camLayer", "connected"], () => {
    const { panel, connected, network, target, camLayer } = state;
    const open =
      panel === "why" &&
      connected &&
      network?.task === "classes" &&
      !isBlank() &&
      (method !== "gradcam" || camLayer);
    work.ask(open ? { ...scene(), method, target, layer: method === "gradcam" ? camLayer : "" } : null);
    if (!open) found = null;
    if (!open) show();
  });
  watch(["theme"], show);
  return el(
    "div",
    { class: "evidence-card", "data-method": method },
    figure,
    div("about", title, el("p", { class: "muted" }, meaning), work.status, scale),
  );
}

/** Why this tab cannot work, if it cannot. */
export function whyNoEvidence() {
  if (!state.network?.classes.length)
    return "This shows the evidence for a class, and this model has no classes.";
  return cannotBeRead() ? UNSETTLED : isBlank() ? "Draw something first." : "";
}

export function why() {
  const layers = menu("Grad-CAM at", (camLayer) => update({ camLayer }));
  watch(["network"], () => {
    const suited = new Set(state.network?.camLayers);
    const spatial = state.network?.layers.filter(({ name }) => suited.has(name)) ?? [];
    const camLayer = state.network?.camLayer ?? "";
    layers.show(
      spatial.map(({ name, label }) => [name, label]),
      camLayer,
    );
    update({ camLayer });
  });
  const choices = div(
    "",
    el("h3", {}, "Choose a class, or click its bar"),
    div("fields", classMenu("Class", "the answer", "target"), layers.element),
  );
  const methods = div("explanation spread", choices, card("gradcam"), card("saliency"), card("occlusion"));
  const whyNot = el(
    "p",
    { class: "empty" },
    "These methods explain one answer for the whole picture, and a segmentation has an answer at every pixel. Click a pixel to see how its answer was computed.",
  );
  watch(["network"], () => {
    methods.hidden = Boolean(state.network?.segmented);
    whyNot.hidden = !methods.hidden;
  });
  return div("", methods, whyNot);
}
