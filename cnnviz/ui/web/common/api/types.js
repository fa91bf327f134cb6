/**
 * What the server sends.
 *
 * @typedef {object} Layer
 * @property {string} name
 * @property {string} kind
 * @property {string} title As in "Conv".
 * @property {string} label As in "Conv 2".
 * @property {string} sentence
 * @property {string[]} inputs
 * @property {number[]} shape
 * @property {string} scale The layer whose colour scale it shares.
 * @property {number} limit Where that scale saturates.
 * @property {boolean} [signed] False if nothing on that scale can be below zero.
 * @property {string} [ranker] The layer whose activity says which of its maps to show.
 * @property {number[] | null} weightShape
 * @property {number} weightLimit
 * @property {boolean} hasBias
 *
 * @typedef {{name: string, strokes: number[][], picture?: {id: string, name: string, preview: string}}} Sample
 *
 * @typedef {object} Network
 * @property {string} model
 * @property {string} caption
 * @property {boolean} public Everyone on this server has it.
 * @property {string} group Its heading in the menu.
 * @property {boolean} bundled It comes with cnnviz, and so never changes.
 * @property {string} stamp
 * @property {"classes" | "boxes" | "points" | "image"} task
 * @property {{shape: number[], preparation: string, mean: number[], std: number[], pen: number, enlarged: number, stretched: boolean, bgr: boolean, crop: number, unknown: string[]}} input
 * @property {Layer[]} layers
 * @property {string[]} classes Empty unless it is a classifier.
 * @property {number} classesShown
 * @property {string[]} outputs The names of the last layer's cells or maps, if it gives boxes or points.
 * @property {Sample[]} samples
 * @property {number} opening Which of them to start on.
 * @property {{name: string, url: string}[]} scans
 * @property {boolean} heavy A pass takes long enough to notice.
 * @property {boolean} hasData
 * @property {string} device
 *
 * @typedef {object} Prediction
 * @property {number} best
 * @property {number[]} classes The classes that the next two lists are about.
 * @property {number[]} scores
 * @property {number[]} probabilities
 *
 * @typedef {{index: number, firstChannel: number, weights: number[], bias: number | null}} Filter
 *
 * @typedef {object} LayerView Part of a layer that the page shows, and so asks for.
 * @property {string} layer
 * @property {number[]} [channels] These maps,
 * @property {number} [count] or else this many of the most active,
 * @property {number[]} [including] with these among them,
 * @property {number} [side] at no more than this many cells a side.
 *
 * @typedef {object} Maps The answer to a view. A vector comes as one map of one row.
 * @property {number[]} channels
 * @property {number} height
 * @property {number} width
 * @property {Int8Array[]} cells For each map, its cells from −127 to 127 of the layer's limit.
 */
export {};
