// The tab of evidence for a class: Grad-CAM, saliency and occlusion, laid over the input.

import { job } from "../../common/api/jobs.js";
import { legend, paint } from "../../common/figures/heatmap.js";
import { div, el, fill, write } from "../../common/page/dom.js";
import { significant } from "../../common/text/format.js";
import { paintInput } from "../input/seen.js";
import { cannotBeRead, isBlank, SCENE, scene, state, UNSETTLED, update, watch } from "../state.js";
import { camLayerMenu, classMenu } from "./menus.js";
import { paintPicture, pictureTile } from "./picture.js";
import { spotlight, spotlightKey } from "./spotlight.js";

/** @import { Evidence } from "../../generated/replies.js" */

const METHODS = {
  gradcam: [
    "Grad-CAM",
    "The lit part is where the chosen layer's maps speak for the class. The rest is dimmed.",
  ],
  saliency: ["Saliency", "Raising a blue pixel would raise the class's score. An orange one would lower it."],
  occlusion: [
    "Occlusion",
    "Covering a blue part lowers the class's score. Covering an orange part raises it.",
  ],
};
const COARSE = "A coarse first look, from only a few patches. The full map follows.";
const zero = () => el("b", {}, "It is zero everywhere.");

/**
 * A method's card. It asks the server whenever the tab is open on a still input.
 * @param {keyof typeof METHODS} method
 * @param {(found: Evidence | null) => void} show
 */
function card(method, show) {
  const [name, meaning] = METHODS[method];
  const [title, figure, scale] = [el("h2", {}, name), div("figure"), div("")];
  /** @type {Evidence | null} */
  let found = null;
  // A result carries its own picture and class, so one that is a moment old is still true.
  // A large network's occlusion would be seconds old, so it goes as soon as anything changes.
  const isSlow = () => method === "occlusion" && state.network?.heavy;
  const work = job("why", "Working…", (result, current) => {
    if (!current && isSlow()) return;
    found = result;
    show(found);
  });

  function follow() {
    watch([...SCENE, "panel", "target", "camLayer", "connected"], () => {
      const { panel, connected, network, target, camLayer, live } = state;
      const open =
        panel === "why" &&
        connected &&
        network?.task === "classes" &&
        !isBlank() &&
        !live &&
        (method !== "gradcam" || camLayer);
      const isNew = work.ask(
        open ? { ...scene(), method, target, layer: method === "gradcam" ? camLayer : "" } : null,
      );
      if (open && found && !(isNew && isSlow())) return;
      found = null;
      show(found);
    });
    watch(["theme"], () => show(found));
  }
  const words = el("p", { class: "muted" }, meaning);
  const about = div("about", title, words, work.status, scale);
  return {
    element: el("div", { class: "evidence-card", "data-method": method }, figure, about),
    figure,
    scale,
    follow,
    /** @param {Evidence | null} shown */
    entitle(shown) {
      write(title, shown ? `${name} for ${state.network?.classes[shown.target]}` : name);
      write(words, shown?.coarse ? COARSE : meaning);
    },
  };
}

/** Evidence for and against, in the colours of activations. @param {"saliency" | "occlusion"} method */
function signedCard(method) {
  const { element, figure, scale, entitle, follow } = card(method, (found) => {
    entitle(found);
    if (!found?.picture) {
      // An empty tile keeps the map's place, so that nothing moves when it comes.
      const [, height, width] = state.network?.input.shape ?? [];
      fill(figure, !state.live && el("div", { class: "tile", style: `aspect-ratio: ${width} / ${height}` }));
      return fill(scale, state.live && el("b", {}, "Freeze the video to see this."));
    }
    const { cells, width, limit } = found.evidence;
    const canvas = el("canvas", { class: "heatmap evidence" });
    paint(canvas, cells[0], width, "activation");
    fill(figure, pictureTile(found.picture, canvas));
    fill(scale, cells[0].every((level) => level === 0) ? zero() : legend("activation", limit, true));
  });
  element.classList.add("signed");
  follow();
  return element;
}

/** It is quick enough to come with each frame of video. */
function gradCamCard() {
  const [canvas, light, key, peak] = [
    el("canvas", { class: "heatmap" }),
    spotlight(),
    spotlightKey(),
    el("span"),
  ];
  const [tile, none] = [div("tile picture-tile", canvas, light.element), zero()];
  const { element, figure, scale, entitle, follow } = card("gradcam", (found) => {
    if (found?.picture) paintPicture(canvas, found.picture);
    show(found);
  });

  /** @param {Evidence | null} found */
  function show(found) {
    const lit = light.show(found);
    const [, height, width] = state.network?.input.shape ?? [];
    entitle(found);
    tile.style.aspectRatio = `${width} / ${height}`;
    [tile.hidden, key.hidden, none.hidden] = [!found, !lit, !found || lit];
    write(peak, found ? `(${significant(found.evidence.limit, 2)})` : "");
  }

  key.append(peak);
  fill(figure, tile);
  fill(scale, key, none);
  follow();
  watch(["frame", "panel", "theme"], () => {
    if (!state.live || state.panel !== "why") return;
    paintInput(canvas);
    show(state.frame?.overVideo?.cam ?? null);
  });
  return element;
}

/** Why this tab cannot work, if it cannot. */
export function whyNoEvidence() {
  if (!state.network?.classes.length)
    return "This shows the evidence for a class, and this model has no classes.";
  return cannotBeRead() ? UNSETTLED : isBlank() ? "Draw something first." : "";
}

export function why() {
  watch(["network"], () => update({ camLayer: state.network?.camLayer ?? "" }));
  const choices = div(
    "",
    el("h3", {}, "Choose a class"),
    div("fields", classMenu("Class", "the answer", "target"), camLayerMenu("Grad-CAM at")),
  );
  const methods = div(
    "explanation spread evidence-cards",
    choices,
    gradCamCard(),
    signedCard("saliency"),
    signedCard("occlusion"),
  );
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
