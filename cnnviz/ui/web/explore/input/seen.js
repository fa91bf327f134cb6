// "What the network sees": the prepared input, and the steps that prepare it.

import { div, el, span } from "../../common/dom.js";
import { shapeText } from "../../common/format.js";
import { wipe } from "../../common/heatmap.js";
import { paintPicture } from "../panel/picture.js";
import { need, state, update, watch } from "../state.js";

const STEPS = /** @type {const} */ ([
  ["crop", "Crop and scale", "Make the digit the size that the network learnt from"],
  ["centre", "Centre", "Move the ink's centre of mass to the middle"],
  ["evenWidth", "Even pen width", "Redraw the digit with a pen of the usual width"],
]);

const INPUT_VIEW = { layer: "input", side: 112 };

/** @param {HTMLCanvasElement} canvas */
export function paintInput(canvas) {
  const maps = state.frame?.maps.get(INPUT_VIEW);
  if (maps) paintPicture(canvas, maps);
  else wipe(canvas);
}

export function seen() {
  const canvas = el("canvas", { class: "heatmap" });
  const tile = el("div", { class: "tile", "data-layer": "input" }, canvas);
  const shape = span("muted");
  const switches = STEPS.map(([step, label, title]) => {
    const onchange = () => update({ steps: { ...state.steps, [step]: !state.steps[step] } });
    return el(
      "label",
      { title },
      el("input", { type: "checkbox", checked: state.steps[step], onchange }),
      label,
    );
  });
  const steps = div("steps", ...switches);
  const photo = el("p", { class: "muted" }, "Resized, and cropped to the middle.");

  need("input", [INPUT_VIEW]);
  watch(["frame", "theme"], () => paintInput(canvas));
  watch(["network"], () => {
    if (!state.network) return;
    const { input } = state.network;
    shape.textContent = shapeText(input.shape);
    tile.style.aspectRatio = `${input.shape[2]} / ${input.shape[1]}`;
    steps.hidden = input.preparation === "photo";
    photo.hidden = !steps.hidden;
  });
  return el(
    "section",
    { class: "seen" },
    div("row", el("h2", {}, "What the network sees"), shape),
    div("row", tile, steps, photo),
  );
}
