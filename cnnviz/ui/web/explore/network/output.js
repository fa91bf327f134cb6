// The last columns: a classifier's scores and probabilities, or what another network has found.

import { levelOf, tint } from "../../common/figures/colour.js";
import { overlay } from "../../common/figures/overlay.js";
import { div, el, range, set, span, write } from "../../common/page/dom.js";
import { refill } from "../../common/page/morph.js";
import { counted, fixed, percent, roundedSignificant } from "../../common/text/format.js";
import { shortNames } from "../../common/text/names.js";
import { paintInput } from "../input/seen.js";
import { paintPicture } from "../panel/picture.js";
import { state } from "../state.js";
import { nameLength, narrow } from "./layout.js";

/** @import { Prediction } from "../../generated/replies.js" */
/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

const TWO_LINES = 29; // the least height of a row with its name over its bar

/** The style sheet cuts off a long name's end. Names that differ only there are shortened another way. @param {string[]} names @param {number} letters */
function toldApart(names, letters) {
  const [short, starts] = [shortNames(names, letters), names.map((name) => name.slice(0, letters - 2))];
  return names.map((name, i) =>
    starts.indexOf(starts[i]) === starts.lastIndexOf(starts[i]) ? name : short[i],
  );
}

/**
 * A column with a row for each class on show.
 * @param {Plan} plan
 * @param {number} letters How much of a class's name there is room for.
 * @param {(row: HTMLElement, i: number) => (name: string, prediction?: Prediction) => void} makeRow
 * @returns {Column}
 */
function classColumn({ type, layer }, letters, makeRow) {
  const classes = state.network?.classes ?? [];
  const names = toldApart(classes, letters);
  const rows = range(state.network?.classesShown ?? 0).map(() => el("div", { "data-layer": layer.name }));
  const painters = rows.map(makeRow);
  return {
    body: el("div", { class: `classes ${type}`, style: `--rows: ${rows.length}` }, ...rows),
    paint() {
      const prediction = state.frame?.prediction;
      for (const [i, row] of rows.entries()) {
        const index = prediction?.classes[i] ?? i;
        set(row, "data-index", String(index));
        set(row, "title", classes[index].length > letters ? classes[index] : "");
        painters[i](names[index], prediction);
      }
    },
  };
}

/** An edited network's scores can be huge. @param {number} score @param {number} digits */
function short(score, digits) {
  if (Math.abs(score) >= 1e4)
    return roundedSignificant(score, 1).toExponential(0).replace("+", "").replace("-", "−");
  return fixed(score, Math.abs(score) >= 100 ? 0 : digits);
}

/** @param {HTMLElement} row @param {number | undefined} value @param {number} limit Of its colour scale. */
function paintNumber(row, value, limit) {
  write(
    /** @type {HTMLElement} */ (row.firstChild),
    value === undefined ? "" : short(value, limit < 1 ? 2 : 1),
  );
  set(row, "style", tint("activation", levelOf(value ?? 0, limit)));
}

/** A short output beside the main one. @param {Plan} plan @returns {Column} */
export function listedColumn({ layer }) {
  const rows = range(layer.shape[0]).map((i) =>
    el("div", { "data-layer": layer.name, "data-index": String(i), "data-name": String(i + 1) }, span("")),
  );
  return {
    body: el("div", { class: "classes scores listed", style: `--rows: ${rows.length}` }, ...rows),
    paint() {
      for (const [i, row] of rows.entries())
        paintNumber(row, state.frame?.listed?.[layer.name][i], layer.limit);
    },
  };
}

/** @param {Plan} plan */
export const scoresColumn = (plan) =>
  classColumn(plan, 8, (row, i) => {
    row.append(span(""));
    return (name, prediction) => {
      set(row, "data-name", name);
      paintNumber(row, prediction?.scores[i], plan.layer.limit);
    };
  });

/** @param {Plan} plan @returns {Column} */
export function probabilitiesColumn(plan) {
  const [rows, caption, [count]] = [probabilityRows(plan), span("muted"), plan.layer.shape];
  const total = state.network?.sumsToOne ? "sums to 1" : "each from 0 to 1";
  const usual = count > 10 ? `top ${state.network?.classesShown} of ${counted(count)}` : total;
  rows.body.style.setProperty("--name", `${Math.min(state.network ? nameLength(state.network) : 0, 10)}ch`);
  rows.body.classList.toggle(
    "one-line",
    !narrow.matches && plan.height < TWO_LINES * rows.body.children.length,
  );
  return {
    body: rows.body,
    caption,
    paint() {
      rows.paint();
      write(caption, state.frame?.several ? "not an answer" : usual);
      caption.classList.toggle("caveat", Boolean(state.frame?.several));
    },
  };
}

/** @param {Plan} plan */
const probabilityRows = (plan) =>
  classColumn(plan, Math.floor(state.network ? nameLength(state.network) - 0.8 : 0), (row, i) => {
    const [label, bar, value] = [span("name"), div("bar"), span("value")];
    row.append(label, div("track", bar), value);
    return (name, prediction) => {
      write(label, name);
      set(bar, "style", `width: ${(100 * (prediction?.probabilities[i] ?? 0)).toFixed(1)}%`);
      write(value, prediction ? percent(prediction.probabilities[i]) : "");
      const several = Boolean(state.frame?.several);
      row.classList.toggle(
        "best",
        !several && Boolean(prediction && prediction.classes[i] === prediction.best),
      );
      row.classList.toggle("no-answer", several);
      row.classList.toggle("true-class", row.dataset.index === String(state.trueClass));
    };
  });

/** The input, where a block's picture starts from it. @returns {Column} */
export function inputColumn() {
  const [, height, width] = state.network?.input.shape ?? [1, 1, 1];
  const canvas = el("canvas", { class: "heatmap" });
  const tile = el("div", { class: "tile", style: `aspect-ratio: ${width} / ${height}; width: 100%` }, canvas);
  return { body: div("found-picture", tile), paint: () => paintInput(canvas) };
}

/** The boxes or points on the input, or the picture that comes out. @returns {Column} */
export function foundColumn() {
  const [, height, width] = state.network?.input.shape ?? [1, 1, 1];
  const [canvas, marks, words] = [el("canvas", { class: "heatmap" }), div(""), el("p", { class: "muted" })];
  const tile = el(
    "div",
    { class: "tile", style: `aspect-ratio: ${width} / ${height}; --aspect: ${width / height}` },
    canvas,
    marks,
  );
  return {
    body: el("div", { class: "found-picture", "data-testid": "found" }, tile, words),
    paint() {
      const found = state.frame?.found;
      if (found?.picture) paintPicture(canvas, found.picture);
      else paintInput(canvas);
      refill(marks, found && overlay({ ...found, boxes: found.boxes?.map(({ box }) => ({ box })) }));
      write(words, found?.boxes ? found.boxes.map(({ text }) => text).join(" ") || "Nothing here" : "");
    },
  };
}
