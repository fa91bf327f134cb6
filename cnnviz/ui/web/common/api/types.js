/**
 * What a page asks of the live socket, and what it makes of the bytes that come back.
 *
 * @typedef {object} LayerView Part of a layer that the page shows, and so asks for.
 * @property {string} layer
 * @property {number[]} [channels] These maps,
 * @property {number} [count] or else this many of the most telling,
 * @property {number[]} [keeping] with these left in their places if they still are,
 * @property {number[]} [including] with these among them,
 * @property {number} [side] at no more than this many cells a side.
 *
 * @typedef {object} Maps The answer to a view. A vector comes as one map of one row.
 * @property {number[]} channels
 * @property {number} height
 * @property {number} width
 * @property {Int8Array[]} cells For each map, its cells from −FULL to FULL of the layer's limit.
 */
export {};
