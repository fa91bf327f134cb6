// The words over a layer's column.

import { button, div, el, fill, span } from "../../common/page/dom.js";
import { shapeText } from "../../common/text/format.js";
import { state, update } from "../state.js";
import { headingOf, narrow } from "./layout.js";

/** @import { Column } from "./columns.js" */
/** @import { Plan } from "./layout.js" */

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
export function heading({ type, layer, shown, across, title: given }, { caption }) {
  const filters = type === "filters" || type === "wires";
  if (type === "segments")
    return div("heading", el("b", {}, "Answer"), span("muted", "each pixel's likeliest class"));
  if (type === "found") return div("heading", el("b", {}, "Answer"), span("muted", "read from the output"));
  let title = filters ? "Filters" : type === "scores" ? "Scores" : (given ?? headingOf(layer));
  let detail = shapeText(filters ? (layer.filterShape ?? []).slice(1) : layer.shape);
  const hidden = type === "maps" ? layer.shape[0] - shown : 0;
  // On a phone there are no wires to show a skip connection, so both of its ends name where it starts.
  if (narrow.matches && !filters) {
    const { startsOne, from } = skipsAt(layer);
    if (startsOne && !given) title = layer.label;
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
    title: filters ? opens : `${layer.sentence} ${opens}. In programs it is “${layer.name}”.`,
    "aria-label": `${words.flatMap((word) => (word ? word.textContent : [])).join(" ")}. ${opens}`,
  };
  const element = button(null, () => update({ sheet: { layer, filters } }), attributes);
  fill(element, ...words.flatMap((word) => [word, " "]));
  return element;
}
