// From plans to columns, each of its own kind.

import { el } from "../../common/page/dom.js";
import { update } from "../state.js";
import { filtersColumn, vectorColumn } from "./columns.js";
import { mapsColumn } from "./maps.js";
import { foundColumn, inputColumn, listedColumn, probabilitiesColumn, scoresColumn } from "./output.js";
import { segmentsColumn } from "./segments.js";

/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

/** @param {Plan[]} plans @returns {Column[]} */
export function buildColumns(plans) {
  const maps = new Map(
    plans.filter(({ type }) => type === "maps").map((plan) => [plan.layer, mapsColumn(plan)]),
  );
  return plans.map((plan) => {
    const own = maps.get(plan.layer);
    if (own && plan.type === "maps") return own;
    if (own && plan.type === "filters") return filtersColumn(plan, own.view);
    if (plan.type === "vector") return vectorColumn(plan);
    if (plan.type === "listed") return listedColumn(plan);
    if (plan.type === "scores") return scoresColumn(plan);
    if (plan.type === "probabilities") return probabilitiesColumn(plan);
    if (plan.type === "input") return inputColumn();
    if (plan.type === "found") return foundColumn();
    if (plan.type === "segments") return segmentsColumn(plan);
    const onclick = () => update({ sheet: { layer: plan.layer, filters: true } });
    return { body: el("div", { class: "gap", onclick }), paint() {} };
  });
}

/** Let the keyboard reach a layer. @param {HTMLElement} body @param {Plan["layer"]} layer */
export function makeInspectable(body, { name, label }) {
  Object.assign(body, { tabIndex: 0, role: "group", ariaLabel: `${label}. Press Enter to inspect it.` });
  body.dataset.column = name;
}
