// "What the network sees": the prepared input, and the steps that prepare it.

import { wipe } from "../../common/figures/heatmap.js";
import { overlay } from "../../common/figures/overlay.js";
import { div, el, fill, span } from "../../common/page/dom.js";
import { refill } from "../../common/page/morph.js";
import { rounded, shapeText } from "../../common/text/format.js";
import { paintPicture } from "../panel/picture.js";
import { labelled, need, scene, state, update, watch } from "../state.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */

const STEPS = /** @type {const} */ ([
  ["crop", "Crop and scale", "Make the digit the size that the network learnt from"],
  ["centre", "Centre", "Move the ink's centre of mass to the middle"],
  ["evenWidth", "Even pen width", "Redraw the digit with a pen of the usual width"],
]);

const INPUT_VIEW = { layer: "input", side: 160 };

const PLANES = ["Red", "Green", "Blue"];

/** @param {HTMLCanvasElement} canvas @param {number} [channel] Of a colour picture, this one alone. */
export function paintInput(canvas, channel) {
  const maps = state.frame?.maps.get(INPUT_VIEW);
  if (!maps) return wipe(canvas);
  const alone = maps.cells.length === PLANES.length && channel !== undefined;
  const cells = maps.cells.map((plane, i) => (alone && i !== channel ? new Int8Array(plane.length) : plane));
  paintPicture(canvas, { cells, width: maps.width });
}

function colourPlanes() {
  const canvases = PLANES.map(() => el("canvas", { class: "heatmap" }));
  const tiles = () =>
    canvases.map((canvas, channel) =>
      div(
        "",
        el("div", { class: "tile", "data-layer": "input", "data-channel": channel }, canvas),
        PLANES.at(state.network?.input.bgr ? -1 - channel : channel),
      ),
    );
  const element = div("planes muted");
  watch(["network"], () =>
    fill(element, ...(state.network?.input.shape[0] === PLANES.length ? tiles() : [])),
  );
  watch(["frame"], () => element.firstChild && canvases.forEach((canvas, i) => void paintInput(canvas, i)));
  return element;
}

/** @param {NetworkInfo["input"]} input */
function resizing({ unknown, enlarged, stretched, crop }) {
  if (unknown.length > 0) return "Not known yet";
  if (enlarged > 1) return "Halved, then bicubic";
  return stretched
    ? "Resized whole"
    : crop < 1
      ? `Cropped to ${rounded(100 * crop, 1)}%`
      : "Resized, cropped";
}

export function seen() {
  const canvas = el("canvas", { class: "heatmap" });
  const boxes = div("");
  const tile = el("div", { class: "tile", "data-layer": "input" }, canvas, boxes);
  const shape = span("muted");
  const switches = STEPS.map(([step, label, title]) => {
    const onchange = () => update({ steps: { ...state.steps, [step]: !state.steps[step] } });
    const box = el("input", { type: "checkbox", onchange });
    watch(["steps", "source", "live", "network"], () => {
      box.disabled = Boolean(scene().asIs || labelled()); // a lesson's input, or a data set's, is prepared already
      box.checked = state.steps[step] && !box.disabled;
    });
    return el("label", { title }, box, label);
  });
  const steps = div("steps", ...switches);
  const how = span("");
  const photo = div("photo muted", colourPlanes(), how);

  need("input", [INPUT_VIEW]);
  watch(["frame", "theme"], () => paintInput(canvas));
  watch(["frame"], () => {
    const found = (state.source.picture || state.live) && state.frame?.found?.boxes; // a drawing has them on the pad
    refill(boxes, found && overlay({ boxes: found.map(({ box, text }) => ({ box, text })) }));
  });
  watch(["network"], () => {
    if (!state.network) return;
    const { input } = state.network;
    shape.textContent = shapeText(input.shape);
    tile.style.aspectRatio = `${input.shape[2]} / ${input.shape[1]}`;
    tile.toggleAttribute("inert", input.shape[0] === PLANES.length); // its planes are what is pointed at
    steps.hidden = input.preparation !== "handwriting";
    photo.hidden = input.preparation !== "photo";
    how.textContent = resizing(input);
  });
  return el(
    "section",
    { class: "seen" },
    div("row", el("h2", {}, "What the network sees"), shape),
    div("row", tile, steps, photo),
  );
}
