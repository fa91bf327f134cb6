// Edits to a list of layers. A skip connection keeps its two ends through all of them.

/** @import { Fields } from "../common/page/draft.js" */

/** @typedef {(layer: Fields) => boolean} Joins Whether a layer ends a skip connection. */

/** Each edited layer's first form. @type {WeakMap<Fields, Fields>} */
const originals = new WeakMap();
const original = (/** @type {Fields} */ layer) => originals.get(layer) ?? layer;

/** @param {Fields} layer @param {Partial<Fields>} settings */
export function withSettings(layer, settings) {
  const edited = { ...layer, ...settings };
  originals.set(edited, original(layer));
  return edited;
}

/** Where a layer is now, whatever has been edited since it was drawn, or −1. @param {Fields[]} layers @param {Fields} layer */
export const placeOf = (layers, layer) => layers.findIndex((each) => original(each) === original(layer));

/**
 * A skip is stored as a count of layers back, so each count has to be made again.
 * @param {Fields[]} before @param {Fields[]} after @param {Joins} joins
 */
export function keepingSkips(before, after, joins) {
  return after.map((layer, at) => {
    if (!before.includes(layer) || !joins(layer)) return layer;
    const start = before.indexOf(layer) - (layer.back ?? 2); // −1 is the input
    if (!(start >= -1 && start < before.length)) return layer;
    // If the layer that it started at has gone, it starts at what that one read.
    const source = before.slice(0, start + 1).findLast((each) => after.includes(each));
    return withSettings(layer, { back: at - (source ? after.indexOf(source) : -1) });
  });
}
