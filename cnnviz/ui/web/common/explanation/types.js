/**
 * A cell's arithmetic, as figures/explanation.py sends it.
 *
 * @import { Layer } from "../api/types.js"
 *
 * @typedef {number[][]} Region For each axis: start, count and step.
 * @typedef {{cells: number[][], width: number, limit: number}} Heat
 * @typedef {{count: number, sum: number} | null} Rest The terms that are not listed.
 *
 * @typedef {object} Located
 * @property {string} layer
 * @property {number[]} index
 * @property {number} value
 * @property {string[]} sources Those of the layer's inputs that this cell reads.
 * @property {Region} reads In each of them. The input has none.
 * @property {Region | null} field On the input.
 *
 * @typedef {{kernel: number, inputs: number[], weights: number[], products: number[], sum: number}} Channel
 * @typedef {{first: number, previous: number, next: number} | null} Page Its first rank, and a kernel on each neighbour.
 * @typedef {Located & {form: "convolution", channels: Channel[], page: Page, rest: Rest, bias: number}} Convolution
 *
 * @typedef {{index: number, input: number, weight: number, product: number}} Term
 * @typedef {Heat & {from: number[] | null}} Folded
 * @typedef {Located & {form: "dense", terms: Term[], rest: Rest, bias: number, folded: Folded}} Dense
 *
 * @typedef {object} PoolingParts
 * @property {"max" | "average" | "median"} rule
 * @property {number[] | null} inputs
 * @property {number[] | null} order
 * @property {number[]} chosen
 * @property {number} count How many values the result is the mean of.
 * @property {number[]} leftOut The padding that an average does not count.
 * @property {number} sum
 * @typedef {Located & {form: "pooling"} & PoolingParts} Pooling
 *
 * @typedef {object} SoftmaxParts
 * @property {number[]} classes
 * @property {number[]} scores
 * @property {number} shift
 * @property {number[]} exponentials
 * @property {number[]} probabilities
 * @property {Rest} rest
 * @property {number} total
 * @property {number | null} trueClass
 * @property {number | null} loss
 * @typedef {Located & {form: "softmax"} & SoftmaxParts} Softmax
 *
 * @typedef {object} FormulaParts
 * @property {number[] | null} inputs
 * @property {Record<string, number>} given
 * @property {{name: string, formula: string, value: number}[]} lines
 * @property {number[][] | null} curve Its xs, and its ys.
 * @typedef {Located & {form: "formula"} & FormulaParts} Formula
 *
 * @typedef {Located & {form: "pixel", around: Region, inputs: number[]}} Pixel
 * @typedef {Convolution | Dense | Pooling | Softmax | Formula | Pixel} Explanation
 *
 * @typedef {object} Context What a view needs from the page that it is on.
 * @property {Layer} layer
 * @property {Layer[]} sources The layers that it reads.
 * @property {string[]} classes
 * @property {(source: Layer, value: number, channel: number) => string} styleOf An input's colours.
 * @property {import("./notation.js").Digits} [digits] For every number, in place of decimals that suit the layer's scale.
 * @property {(source: Layer, index: number[]) => void} [follow] Go to the cell that made a term.
 * @property {number | null} kernel Which of a convolution's input channels is open. Null is the first listed.
 * @property {(kernel: number) => void} [openKernel]
 */
export {};
