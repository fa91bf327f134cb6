// Each layer's shape, parameters, multiply-adds and receptive field, with the arithmetic.

import { div, el, span } from "../common/page/dom.js";
import { shapeText } from "../common/text/format.js";

/**
 * @typedef {[result: string, arithmetic: string]} Sum
 *
 * @typedef {object} Row
 * @property {string} name
 * @property {string} kind
 * @property {string} title
 * @property {string[]} inputs
 * @property {number[]} size
 * @property {number} weights
 * @property {number} work
 * @property {Sum} shape
 * @property {Sum} parameters
 * @property {Sum} multiply_adds
 * @property {Sum} field
 *
 * @typedef {object} Famous
 * @property {string} name
 * @property {string} title
 * @property {string} origin
 * @property {string} story
 * @property {number[]} input
 * @property {Row[]} layers
 * @property {boolean} editable
 * @property {boolean} trained There are weights to explore,
 * @property {number | null} download after a download of this many megabytes.
 */

/** @param {string} label @param {Sum} sum */
const cost = (label, [result, arithmetic]) =>
  el(
    "td",
    { "data-label": label, class: arithmetic ? "" : "unchanged" },
    result !== "0" && el("b", {}, result),
    arithmetic && span("muted", arithmetic.includes("=") ? arithmetic : `= ${arithmetic}`),
  );

/** @param {Famous} network @param {string} chosen */
export function layerTable({ name: network, title, input, layers }, chosen) {
  const heads = ["Layer", "Output", "Weights + biases", "Multiply-adds", "Receptive field"];
  const rows = layers.map((layer, i) => {
    const skips = layer.inputs.filter((name) => i > 0 && name !== layers[i - 1].name);
    return el(
      "tr",
      { class: chosen === `${network} ${layer.name}` && "chosen", "data-name": layer.name },
      el(
        "th",
        { scope: "row" },
        el("b", {}, layer.name),
        span("muted", skips.length ? `${layer.title}, from ${skips}` : layer.title),
      ),
      ...[layer.shape, layer.parameters, layer.multiply_adds, layer.field].map((sum, n) =>
        cost(heads[n + 1], sum),
      ),
    );
  });
  const first = el(
    "tr",
    {},
    el("th", { scope: "row" }, el("b", {}, "input")),
    el("td", { colspan: 4 }, el("b", {}, shapeText(input))),
  );
  return div(
    "card",
    el("h2", {}, `${title}, layer by layer`),
    el(
      "table",
      { class: "costs" },
      el("thead", {}, el("tr", {}, ...heads.map((head) => el("th", {}, head)))),
      el("tbody", {}, first, ...rows),
    ),
  );
}
