// A classifier's last two columns: the scores, and the probabilities.

import { levelOf, tint } from "../../common/colour.js";
import { div, el, range, set, span, write } from "../../common/dom.js";
import { fixed, percent } from "../../common/format.js";
import { state } from "../state.js";

/** @import { Prediction } from "../../common/types.js" */
/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

const MOST_ROWS = 10;

/**
 * A column with a row for each class on show.
 * @param {Plan} plan
 * @param {(row: HTMLElement, i: number) => (name: string, prediction?: Prediction) => void} makeRow
 * @returns {Column}
 */
function classColumn({ type, layer }, makeRow) {
  const rows = range(Math.min(layer.shape[0], MOST_ROWS)).map(() => el("div", { "data-layer": layer.name }));
  const painters = rows.map(makeRow);
  return {
    body: el("div", { class: `classes ${type}`, style: `--rows: ${rows.length}` }, ...rows),
    paint() {
      const prediction = state.frame?.prediction;
      for (const [i, row] of rows.entries()) {
        const index = prediction?.classes[i] ?? i;
        set(row, "data-index", String(index));
        painters[i](state.network?.classes[index] ?? "", prediction);
      }
    },
  };
}

/** An edited network's scores can be huge. @param {number} score @param {number} digits */
function short(score, digits) {
  if (Math.abs(score) >= 1e4) return score.toExponential(0).replace("+", "").replace("-", "−");
  return fixed(score, Math.abs(score) >= 100 ? 0 : digits);
}

/** @param {Plan} plan */
export const scoresColumn = (plan) =>
  classColumn(plan, (row, i) => {
    const value = row.appendChild(span(""));
    return (name, prediction) => {
      const score = prediction?.scores[i];
      set(row, "data-name", name);
      write(value, score === undefined ? "" : short(score, plan.layer.limit < 1 ? 2 : 1));
      set(row, "style", tint("activation", levelOf(score ?? 0, plan.layer.limit)));
    };
  });

/** @param {Plan} plan */
export const probabilitiesColumn = (plan) =>
  classColumn(plan, (row, i) => {
    const [label, bar, value] = [span("name"), div("bar"), span("value")];
    row.append(label, div("track", bar), value);
    return (name, prediction) => {
      write(label, name);
      set(label, "title", name);
      set(bar, "style", `width: ${(100 * (prediction?.probabilities[i] ?? 0)).toFixed(1)}%`);
      write(value, prediction ? percent(prediction.probabilities[i]) : "");
      row.classList.toggle("best", Boolean(prediction && prediction.classes[i] === prediction.best));
    };
  });
