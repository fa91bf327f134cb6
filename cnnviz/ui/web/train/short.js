// Long names in narrow places.

import { el } from "../common/page/dom.js";
import { shortNames } from "../common/text/names.js";

/**
 * A way to write any of these names briefly and unlike the others, with the whole name as its tooltip.
 * @param {string[]} names @param {number} letters
 */
export function shortener(names, letters) {
  const distinct = [...new Set(names)];
  const short = shortNames(distinct, letters);
  return (/** @type {string} */ title) => el("span", { title }, short[distinct.indexOf(title)] ?? title);
}
