// The network with a column for every layer. If they do not fit, it scrolls under a minimap.

import { legend } from "../../common/figures/heatmap.js";
import { div, el, fill, rem, svg } from "../../common/page/dom.js";
import { presenting } from "../../common/page/presenter.js";
import { DEEP } from "../../generated/limits.js";
import { buildColumns, makeInspectable } from "./build.js";
import { heading } from "./headings.js";
import { hasSkips, isColourFilter, narrow, sideBySide, stacked, totalWidth, widthOf } from "./layout.js";
import { MINIMAP_HEIGHT } from "./minimap.js";
import { wires } from "./wires.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */
/** @import { Plan } from "./layout.js" */
/** @import { Picture } from "./view.js" */

const [SCROLLBAR, SKIPS] = [12, 20];
const headingAndLegend = () => (presenting() ? [36, 27] : [41, 33]); // their heights

/** A column's share of the spare width. @param {Plan} plan */
const share = (plan) => widthOf(plan) * (plan.type === "probabilities" ? 1.6 : 1) + 12;

/** The legend that follows column `i`, if that is the last of a run that shares a scale. @param {Plan[]} plans @param {number} i */
function legendAfter(plans, i) {
  const scaleOf = (/** @type {Plan | undefined} */ plan) =>
    plan && ["maps", "vector", "listed", "scores"].includes(plan.type) ? plan.layer.scale : null;
  const { type, layer } = plans[i];
  if (type !== "filters" && (scaleOf(plans[i]) === null || scaleOf(plans[i]) === scaleOf(plans[i + 1])))
    return null;
  let first = i;
  while (type !== "filters" && scaleOf(plans[first - 1]) === layer.scale) first--;
  const roomy =
    narrow.matches || plans.slice(first, i + 1).reduce((sum, plan) => sum + widthOf(plan), 0) > 85;
  const element =
    type === "filters"
      ? isColourFilter(layer)
        ? el(
            "div",
            { class: "legend grey", title: "Red, green and blue weights, as one colour." },
            "grey = 0",
          )
        : legend("weight", layer.weightLimit, roomy)
      : legend("activation", layer.limit, roomy, layer.signed);
  element.style.gridColumn = `${first + 1} / ${i + 2}`;
  return element;
}

/** @param {NetworkInfo} network @param {number} height */
const roomIn = (network, height) =>
  height - headingAndLegend()[0] - headingAndLegend()[1] - (hasSkips(network) ? SKIPS : 0);

/** On a phone, where layers go one under another, it is whether they are few. @param {NetworkInfo} network @param {number} width @param {number} height */
export const everyLayerFits = (network, width, height) =>
  narrow.matches
    ? network.layers.length <= DEEP
    : totalWidth(sideBySide(network, width, roomIn(network, height))) <= width;

/** @param {NetworkInfo} network @param {number} width @param {number} height @returns {Picture} */
export function everyLayer(network, width, height) {
  const [above, below] = headingAndLegend();
  const [room, scrolls] = [roomIn(network, height), !everyLayerFits(network, width, height)];
  const plans = narrow.matches
    ? stacked(network, width)
    : sideBySide(network, width, room - (scrolls ? MINIMAP_HEIGHT + SCROLLBAR : 0));
  const columns = buildColumns(plans);

  const lines = svg("svg", { class: "wires", "aria-hidden": "true" });
  const stage = div(
    "stage",
    lines,
    ...plans.flatMap((plan, i) => {
      const attributes = {
        class: `column ${plan.type}-column`,
        style: `grid-column: ${i + 1}`,
        "data-position": network.layers.indexOf(plan.layer),
      };
      return [el("div", attributes, heading(plan, columns[i]), columns[i].body), legendAfter(plans, i)];
    }),
  );
  stage.style.setProperty("--heading", rem(above));
  stage.style.setProperty("--legend", rem(below));
  stage.style.paddingBottom = hasSkips(network) ? rem(SKIPS) : "";
  stage.style.gridTemplateColumns = plans
    .map((plan) => (scrolls ? rem(widthOf(plan) + 6) : `minmax(${rem(widthOf(plan))}, ${share(plan)}fr)`))
    .join(" ");
  // A layer's own column comes after its filters', and so is the one that stays in the map.
  const bodies = new Map(
    plans.flatMap(({ type, layer }, i) =>
      type === "found" || type === "segments" ? [] : [[layer.name, columns[i].body]],
    ),
  );
  for (const layer of network.layers)
    makeInspectable(/** @type {HTMLElement} */ (bodies.get(layer.name)), layer);
  return {
    stage,
    columns,
    scrollsOver: scrolls ? bodies : null,
    join: (near) => fill(lines, ...(narrow.matches ? [] : wires(stage, network.layers, bodies, near))),
  };
}
