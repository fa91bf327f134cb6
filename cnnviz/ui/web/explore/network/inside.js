// The inside of the open block: its layers or, if it has many, its parts.

import { legend } from "../../common/figures/heatmap.js";
import { button, div, el, fill, range, rem, svg } from "../../common/page/dom.js";
import { layerOf, update } from "../state.js";
import { buildColumns, makeInspectable } from "./build.js";
import { blockHeading, fitsIn, fitted, shapeOf, typeFor } from "./fitted.js";
import { heading } from "./headings.js";
import { arrows, placed } from "./lanes.js";
import { columnsOf, narrow } from "./layout.js";
import { stepsOf } from "./steps.js";

/** @import { BlockInfo, LayerInfo, NetworkInfo } from "../../generated/replies.js" */
/** @import { Plan } from "./layout.js" */

const COLUMN_GAP = 13; // these lengths are in folded.css too
const [TITLE, PADDING, HEADING, LINE, FOOT, UNDER] = [40, 10, 36, 16, 32, 14];
const [NARROWEST, WIDEST, LOWEST, PHONE_ROW] = [50, 190, 30, 46];
const BESIDE_FILTERS = 70;
/** @type {Partial<Record<Plan["type"], number>>} */
const WIDTHS = { input: 90, filters: 56, scores: 56, probabilities: 250, found: 170, segments: 250 };

/** @param {BlockInfo[]} path */
function titleOf(path) {
  const block = path[path.length - 1];
  /** @param {string} words @param {string | null} name @param {string} className */
  const goTo = (words, name, className) =>
    button(words, () => update({ block: name, walking: false }), {
      class: `${className} opens`,
      "data-opens": name ?? path[0].name,
    });
  return div(
    "title row",
    el(
      "h2",
      {},
      "Inside ",
      ...path.slice(0, -1).flatMap(({ name, label }) => [goTo(label, name, "plain link"), " › "]),
      block.label,
    ),
    el("span", { class: "muted sentence", title: block.sentence }, block.sentence),
    div("bar-of-choices row"),
    goTo("Close", null, "close"),
  );
}

/** @param {LayerInfo} layer */
const filtersButton = (layer) =>
  button("Filters", () => update({ sheet: { layer, filters: true } }), {
    class: "plain link",
    "aria-label": `Open the filters of ${layer.label}`,
  });

/** @param {NetworkInfo} network @param {BlockInfo[]} path @param {number} width @param {number} height */
export function inside(network, path, width, height) {
  const steps = stepsOf(network, path);
  const places = placed(
    steps.map((step, own) => {
      const read = step.comesIn ? [] : step.layers.flatMap((name) => layerOf(network, name).inputs);
      const sources = read.map((name) => steps.findIndex(({ layers }) => layers.includes(name)));
      return [...new Set(sources)].filter((i) => i >= 0 && i !== own);
    }),
  );
  const all = columnsOf(network).filter(({ type }) => type !== "wires");
  const typesOf = steps.map(({ layer, part, comesIn }) =>
    comesIn || part
      ? [
          /** @type {Plan["type"]} */ (
            layer.name === "input" ? "input" : layer.shape.length === 3 ? "maps" : "vector"
          ),
        ]
      : all.filter((column) => column.layer === layer).map(({ type }) => type),
  );

  const [across, lanes] = [
    Math.max(...places.map(({ column }) => column)) + 1,
    Math.max(...places.map(({ lane }) => lane)) + 1,
  ];
  const fixedWidths = typesOf.map((types) => types.reduce((sum, type) => sum + (WIDTHS[type] ?? 0), 0));
  const inColumn = range(across).map((column) =>
    range(steps.length).filter((i) => places[i].column === column),
  );
  const fixed = inColumn.reduce((sum, some) => sum + Math.max(0, ...some.map((i) => fixedWidths[i])), 0);
  const flexible = inColumn.filter((some) =>
    some.some((i) => typesOf[i].some((type) => !(type in WIDTHS))),
  ).length;
  const spare = width - 2 * PADDING - fixed - COLUMN_GAP * (across - 1);
  const each = narrow.matches ? width - 2 * PADDING : Math.min(Math.max(spare / flexible, NARROWEST), WIDEST);
  const wraps = steps.some(({ title }) => !fitsIn(title, each + COLUMN_GAP));
  const above = HEADING + LINE * (Number(wraps) + Number(steps.some(({ part }) => part)));
  const isTight = each < 100 && steps.some(({ layer, part }) => !part && layer.filterShape);
  const below = FOOT + (isTight ? LINE : 0);
  const room = narrow.matches
    ? PHONE_ROW
    : Math.max((height - TITLE - UNDER - PADDING) / lanes - above - below, LOWEST);

  const built = steps.map(({ layer, title, part, comesIn }, i) => {
    const hasFilters = typesOf[i].includes("filters");
    // Each filter stands beside its map, so there is one column of them.
    const own = hasFilters && !narrow.matches ? BESIDE_FILTERS : each;
    const plans = typesOf[i].map((type) => ({
      ...fitted(type, layer, hasFilters && !narrow.matches ? NARROWEST : own, room),
      title,
    }));
    const columns = buildColumns(plans);
    const main = hasFilters ? 1 : 0;
    if (!comesIn) makeInspectable(columns[main].body, layer);
    const parts = plans.map((plan, n) => {
      const isLayer = n === main && ["maps", "vector"].includes(plan.type);
      const foot = div(
        "foot",
        isLayer && legend("activation", layer.limit, false, !layer.neverNegative),
        isLayer && !comesIn && !part && !hasFilters && layer.filterShape && filtersButton(layer),
      );
      const attributes = {
        class: `column ${plan.type}-column`,
        style: !narrow.matches && `width: ${rem(WIDTHS[plan.type] ?? own)}`,
        "data-position": network.layers.indexOf(layer),
        "data-testid": part && "part",
      };
      const words = part ? blockHeading(part, shapeOf(layer), false) : heading(plan, columns[n]);
      return el("div", attributes, words, columns[n].body, foot);
    });
    const style = `grid-area: ${places[i].lane + 1} / ${places[i].column + 1}`;
    return { element: el("div", { class: comesIn ? "step comes-in" : "step", style }, ...parts), columns };
  });

  const lines = svg("svg", { class: "wires", "aria-hidden": "true" });
  const type = typeFor(
    steps.flatMap(({ title, layer }) => [wraps ? "" : title, layer.shape.join("×")]),
    each + COLUMN_GAP - 2,
  );
  const style = `--room: ${rem(room)}; --heading: ${rem(above)}; --foot: ${rem(below)}; ${type}`;
  const grid = el(
    "div",
    { class: `steps ${wraps ? "wraps" : ""} ${isTight ? "tight" : ""}`, style },
    lines,
    ...built.map(({ element }) => element),
  );
  return {
    element: el(
      "div",
      { class: "inside", "data-testid": "inside", "data-inside": path[path.length - 1].name },
      titleOf(path),
      div("scroll", grid),
    ),
    columns: built.flatMap(({ columns }) => columns),
    join: () =>
      fill(
        lines,
        ...(narrow.matches
          ? []
          : arrows(
              grid,
              places,
              built.map(({ element }) => element),
            )),
      ),
  };
}
