// Where a network keeps its weights, against where it does its work.

import { div, el, span } from "../common/page/dom.js";
import { counted, fileSize, fixed } from "../common/text/format.js";

/** @import { Famous, Row } from "./table.js" */

/** @param {Row[]} layers @param {"weights" | "work"} key */
const sum = (layers, key) => layers.reduce((total, layer) => total + layer[key], 0);

/** @param {number} share */
const inWords = (share) => (share < 0.001 ? "<0.1%" : share > 0.999 ? ">99.9%" : `${fixed(100 * share, 1)}%`);

/** @param {Famous} network */
export function totals({ title, layers }) {
  const dense = layers.filter(({ kind }) => kind === "dense");
  const [weights, work] = /** @type {const} */ (["weights", "work"]).map((key) =>
    inWords(sum(dense, key) / sum(layers, key)),
  );
  /** @param {string} figure @param {string} words */
  const total = (figure, words) => div("", el("b", {}, figure), span("note", words));
  return div(
    "totals",
    total(counted(sum(layers, "weights")), `parameters, ${fileSize(4 * sum(layers, "weights"))}`),
    total(counted(sum(layers, "work")), "multiply-adds a picture"),
    el("p", {}, `${title}'s dense layers hold ${weights} of its parameters, and do ${work} of its work.`),
  );
}

/** @param {Famous} network */
export function balance({ layers }) {
  const learning = layers.filter(({ work }) => work > 0);
  /** @param {Row} layer @param {"weights" | "work"} key */
  function bar(layer, key) {
    const share = layer[key] / sum(layers, key);
    return div(key, el("div", { style: `width: ${80 * share}%` }), span("amount", inWords(share)));
  }
  return div(
    "balance",
    el("h3", { class: "weights" }, "Where the weights sit"),
    span(""),
    el("h3", {}, "Where the work is done"),
    ...learning.flatMap((layer) => [bar(layer, "weights"), span("name", layer.name), bar(layer, "work")]),
  );
}
