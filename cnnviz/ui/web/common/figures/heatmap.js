// A heat map is a canvas with one pixel a cell, which CSS enlarges without smoothing.

import { FULL } from "../../generated/limits.js";
import { clamp, div, el, pointerIn, span } from "../page/dom.js";
import { significant } from "../text/format.js";
import { levelOf, pixelsOf } from "./colour.js";

/** @import { Ramp } from "../../generated/replies.js" */

/** @param {HTMLCanvasElement} canvas @param {ImageData} image */
export function showImage(canvas, image) {
  if (canvas.width !== image.width) canvas.width = image.width;
  if (canvas.height !== image.height) canvas.height = image.height;
  // Kept off the GPU, where a hundred tiny canvases would each become a layer to composite.
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
}

/** @param {HTMLCanvasElement} canvas @param {ArrayLike<number>} levels @param {number} width @param {Ramp} ramp */
export function paint(canvas, levels, width, ramp) {
  const image = new ImageData(width, Math.ceil(levels.length / width));
  const [pixels, colours] = [new Uint32Array(image.data.buffer), pixelsOf(ramp)];
  for (let i = 0; i < levels.length; i++) pixels[i] = colours[levels[i] + FULL];
  showImage(canvas, image);
}

/** One plane as grey, or three as red, green and blue. @param {HTMLCanvasElement} canvas @param {ArrayLike<number>[]} planes @param {number} width */
export function paintPhoto(canvas, planes, width) {
  const image = new ImageData(width, planes[0].length / width);
  const [{ data }, [red, green = red, blue = red]] = [image, planes];
  for (let i = 0; i < red.length; i++) {
    data[4 * i] = (red[i] * 255) / FULL;
    data[4 * i + 1] = (green[i] * 255) / FULL;
    data[4 * i + 2] = (blue[i] * 255) / FULL;
    data[4 * i + 3] = 255;
  }
  showImage(canvas, image);
}

/** @param {HTMLCanvasElement} canvas */
export const wipe = (canvas) => showImage(canvas, new ImageData(canvas.width, canvas.height));

/** A new heat map of exact values. @param {number[]} values @param {number} width @param {Ramp} ramp @param {number} limit */
export function heatmap(values, width, ramp, limit) {
  const canvas = el("canvas", { class: "heatmap" });
  const levels = values.map((value) => levelOf(value, limit));
  paint(canvas, levels, width, ramp);
  return canvas;
}

/** The row and column under the pointer. @param {Element} map @param {MouseEvent} event @param {number} rows @param {number} columns */
export function cellUnder(map, event, rows, columns) {
  const { x, y, width, height } = pointerIn(map, event);
  return [
    clamp(Math.floor((y / height) * rows), 0, rows - 1),
    clamp(Math.floor((x / width) * columns), 0, columns - 1),
  ];
}

/** @param {Ramp} ramp @param {number} limit @param {boolean} roomy @param {boolean} signed */
export function legend(ramp, limit, roomy, signed = true) {
  const end = significant(limit, 2);
  const ticks = !signed ? ["0", end] : roomy ? [`−${end}`, "0", end] : [`±${end}`];
  return el(
    "div",
    { class: "legend", title: `Colours are strongest at ${end} from zero, and beyond.` },
    el("div", { class: "ramp", style: `background: var(--${ramp}-ramp) right / ${signed ? 100 : 200}%` }),
    div("ticks", ...ticks.map((tick) => span("", tick))),
  );
}
