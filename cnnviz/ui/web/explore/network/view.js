// The whole network, laid out from its description and repainted with each frame.

import { legend } from "../../common/figures/heatmap.js";
import { button, div, el, fill, rem, set, span, svg, typeScale } from "../../common/page/dom.js";
import { presenting } from "../../common/page/presenter.js";
import { shapeText } from "../../common/text/format.js";
import { need, state, update, watch } from "../state.js";
import { filtersColumn, vectorColumn } from "./columns.js";
import {
  hasSkips,
  headingOf,
  isColourFilter,
  nameLength,
  sideBySide,
  stacked,
  totalWidth,
  widthOf,
} from "./layout.js";
import { includeChosen, mapsColumn } from "./maps.js";
import { MINIMAP_HEIGHT, minimap } from "./minimap.js";
import { foundColumn, listedColumn, probabilitiesColumn, scoresColumn } from "./output.js";
import { segmentsColumn } from "./segments.js";
import { wires } from "./wires.js";

/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

const [SCROLLBAR, SKIPS] = [12, 20];
const MOST_EXPORTED = 200; // layers
const headingAndLegend = () => (presenting() ? [36, 27] : [41, 33]); // their heights
export const narrow = matchMedia("(max-width: 1000px)");

/** Whether a skip connection starts at a layer and, if one ends there, what it reads. @param {Plan["layer"]} layer */
function skipsAt(layer) {
  const { layers = [] } = state.network ?? {};
  const at = layers.indexOf(layer);
  const above = layers[at - 1]?.name ?? "input";
  const labelOf = (/** @type {string} */ name) =>
    name === above ? "the layer above" : (layers.find((x) => x.name === name)?.label ?? "Input");
  return {
    startsOne: layers.some((x, i) => i > at + 1 && x.inputs.includes(layer.name)),
    from: layer.inputs.some((name) => name !== above) ? layer.inputs.map(labelOf) : [],
  };
}

/** @param {Plan} plan @param {Column} column */
function heading({ type, layer, shown, across }, { caption }) {
  const filters = type === "filters" || type === "wires";
  if (type === "segments")
    return div("heading", el("b", {}, "Answer"), span("muted", "each pixel's likeliest class"));
  if (type === "found") return div("heading", el("b", {}, "Answer"), span("muted", "read from the output"));
  let title = filters ? "Filters" : type === "scores" ? "Scores" : headingOf(layer);
  let detail = shapeText(filters ? (layer.filterShape ?? []).slice(1) : layer.shape);
  const hidden = type === "maps" ? layer.shape[0] - shown : 0;
  // On a phone there are no wires to show a skip connection, so both of its ends name where it starts.
  if (narrow.matches && !filters) {
    const { startsOne, from } = skipsAt(layer);
    if (startsOne) title = layer.label;
    if (from.length) detail += ` · from ${from.join(" and ")}`;
  }
  const words = [
    el("b", { class: layer.output && !filters && "output-tag" }, title),
    caption ?? span("muted", detail),
    hidden > 0 && span("more", across > 1 ? `+${hidden} more` : `+${hidden}`),
  ];
  if (!filters && type !== "maps") return el("div", { class: "heading", title: layer.sentence }, ...words);

  const opens = `Open the ${filters ? "filters" : "maps"} of ${layer.label}`;
  const attributes = {
    class: `plain heading ${type}`,
    title: filters ? opens : `${layer.sentence} ${opens}.`,
    "aria-label": `${words.flatMap((word) => (word ? word.textContent : [])).join(" ")}. ${opens}`,
  };
  const element = button(null, () => update({ sheet: { layer, filters } }), attributes);
  fill(element, ...words.flatMap((word) => [word, " "]));
  return element;
}

/** @param {Plan[]} plans @returns {Column[]} */
function buildColumns(plans) {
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
    if (plan.type === "found") return foundColumn();
    if (plan.type === "segments") return segmentsColumn(plan);
    const onclick = () => update({ sheet: { layer: plan.layer, filters: true } });
    return { body: el("div", { class: "gap", onclick }), paint() {} };
  });
}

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

export function networkView() {
  const [stage, device] = [div("stage"), div("device muted")];
  const element = el(
    "section",
    { class: "network", "aria-label": "The network, layer by layer" },
    stage,
    device,
  );
  /** @type {Column[]} */
  let columns = [];
  /** @type {ReturnType<typeof minimap> | null} */
  let map = null;
  let laidOutFor = "";

  const lines = svg("svg", { class: "wires", "aria-hidden": "true" });
  /** Each layer's own column, by name. @type {Map<string, HTMLElement>} */
  let bodies = new Map();

  // Of a deep network, only the columns on or near the screen are filled in and asked for.
  /** @type {Set<Element>} */
  const near = new Set();
  /** @type {Set<Column>} */
  let filled = new Set();

  const askForViews = () =>
    need(
      "network",
      [...filled].flatMap(({ view }) => view ?? []),
    );

  function fillNear() {
    // On a phone, an export takes the whole scroll.
    const exporting = narrow.matches && element.dataset.view && document.querySelector("dialog.exports");
    const wanted = new Set(columns.filter(({ body }) => exporting || near.has(body)));
    for (const column of columns)
      if (wanted.has(column) !== filled.has(column)) column.setNear?.(wanted.has(column));
    filled = wanted;
    paint();
    fill(lines, ...(narrow.matches ? [] : wires(stage, state.network?.layers ?? [], bodies, near)));
    askForViews();
  }
  const nearby = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) near[isIntersecting ? "add" : "delete"](target);
      fillNear();
    },
    /** @type {IntersectionObserverInit} */ ({ rootMargin: "400px", scrollMargin: "400px" }),
  );

  function paint() {
    for (const column of filled) column.paint();
  }

  function layOut() {
    const { network } = state;
    const scale = typeScale();
    const width = (element.clientWidth - 4) / scale;
    const height = narrow.matches ? 0 : element.offsetHeight / scale;
    const wanted = JSON.stringify([
      network?.model,
      network?.stamp,
      network?.input.shape,
      width,
      height,
      presenting(),
    ]);
    if (!network || width <= 0 || wanted === laidOutFor) return;
    laidOutFor = wanted;
    const scrolled = element.dataset.model === network.model && element.scrollLeft / element.scrollWidth;
    element.dataset.model = network.model;

    const [above, below] = headingAndLegend();
    const room = height - above - below - (hasSkips(network) ? SKIPS : 0);
    stage.style.setProperty("--heading", rem(above));
    stage.style.setProperty("--legend", rem(below));
    stage.style.paddingBottom = hasSkips(network) ? rem(SKIPS) : "";
    const deep = narrow.matches
      ? network.layers.length > 30
      : totalWidth(sideBySide(network, width, room)) > width;
    const plans = narrow.matches
      ? stacked(network, width)
      : sideBySide(network, width, room - (deep ? MINIMAP_HEIGHT + SCROLLBAR : 0));
    element.classList.toggle("deep", deep);
    // One under another, so many layers would not make a picture that anyone could open.
    if (narrow.matches && network.layers.length > MOST_EXPORTED) delete element.dataset.view;
    else element.dataset.view = "The network";
    element.style.setProperty("--width", rem(width));
    columns = buildColumns(plans);
    includeChosen(columns);
    stage.classList.toggle("top-five", network.classesShown < network.classes.length / 2);
    stage.classList.toggle("short-names", nameLength(network) <= 3);
    stage.style.setProperty("--name", `${nameLength(network)}ch`);
    stage.style.gridTemplateColumns = plans
      .map((plan) => (deep ? rem(widthOf(plan) + 6) : `minmax(${rem(widthOf(plan))}, ${share(plan)}fr)`))
      .join(" ");
    fill(
      stage,
      lines,
      ...plans.flatMap((plan, i) => {
        const column = el(
          "div",
          {
            class: `column ${plan.type}-column`,
            style: `grid-column: ${i + 1}`,
            "data-position": network.layers.indexOf(plan.layer),
          },
          heading(plan, columns[i]),
          columns[i].body,
        );
        return [column, legendAfter(plans, i)];
      }),
    );
    device.textContent = `PyTorch on ${network.device}`;
    // A layer's own column comes after its filters', and so is the one that stays in the map.
    bodies = new Map(
      plans.flatMap(({ type, layer }, i) =>
        type === "found" || type === "segments" ? [] : [[layer.name, columns[i].body]],
      ),
    );
    for (const { name, label } of network.layers) {
      const body = /** @type {HTMLElement} */ (bodies.get(name));
      Object.assign(body, { tabIndex: 0, role: "group", ariaLabel: `${label}. Press Enter to inspect it.` });
      body.dataset.column = name;
    }
    map?.remove();
    map = deep ? minimap(network.layers, bodies, element) : null;
    if (map) element.prepend(map.element);
    if (deep && !narrow.matches) {
      if (scrolled) element.scrollLeft = scrolled * element.scrollWidth;
      if (state.pinned)
        bodies.get(state.cell?.layer ?? "")?.scrollIntoView({ block: "nearest", inline: "center" });
    }
    nearby.disconnect();
    near.clear();
    for (const { body, view } of columns) {
      if (deep && view) nearby.observe(body);
      else near.add(body);
    }
    fillNear();
  }

  watch(["network"], layOut);
  watch(["cell", "edits", "filter", "panel"], () => includeChosen(columns) && askForViews());
  watch(["frame", "theme", "edits"], paint);
  watch(["frame", "views", "penDown"], () => {
    const { frame, views, penDown } = state;
    const waiting = frame && !penDown && views.network?.some((view) => !frame.maps.has(view));
    set(element, "aria-busy", String(Boolean(waiting)));
  });
  addEventListener("exports-toggled", fillNear);
  new ResizeObserver(() => requestAnimationFrame(layOut)).observe(element);
  return element;
}

/** A column's share of the spare width. @param {Plan} plan */
const share = (plan) => widthOf(plan) * (plan.type === "probabilities" ? 1.35 : 1) + 12;
