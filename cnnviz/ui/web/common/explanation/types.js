/** @import { LayerInfo } from "../../generated/replies.js" */

/**
 * @typedef {object} Context What a view needs from the page that it is on.
 * @property {LayerInfo} layer
 * @property {LayerInfo[]} sources The layers that it reads.
 * @property {string[]} classes
 * @property {(source: LayerInfo, value: number, channel: number) => string} styleOf An input's colours.
 * @property {import("./notation.js").Digits} [digits] For every number, in place of decimals that suit the layer's scale.
 * @property {(source: LayerInfo, index: number[]) => void} [follow] Go to the cell that made a term.
 * @property {number | null} kernel Which of a convolution's input channels is open. Null is the first listed.
 * @property {(kernel: number) => void} [openKernel]
 */
export {};
