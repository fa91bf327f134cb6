/**
 * What the import dialog knows.
 *
 * @typedef {object} Staged A file that the server has read.
 * @property {string} key
 * @property {string} name To keep it under, at first.
 * @property {"network" | "weights"} kind
 * @property {string[]} stateDicts
 * @property {{model: string, stamp: string}} [settles] The model that it is to take the place of.
 * @property {boolean} [needsEveryAnswer]
 *
 * @typedef {{pixels: string, truth: string, answer: string, confidence: number}} Example
 * @typedef {{data: string, pictures: number, accuracy: number, convincing: boolean, examples: Example[]}} Tried
 *
 * @typedef {object} Question
 * @property {string} name
 * @property {string} title
 * @property {boolean} asked It makes a difference to this model.
 * @property {[answer: string, caption: string][]} options
 * @property {string | null} answer
 * @property {string | null} usual What it is unless something says otherwise.
 * @property {string | null} example Of a typed answer, if it takes one.
 * @property {string} origin Where the answer comes from.
 *
 * @typedef {object} Described The model with the answers so far.
 * @property {boolean} whole A cnnviz file that leaves nothing open.
 * @property {number[] | null} input
 * @property {string[]} layers
 * @property {number} parameters
 * @property {Record<string, string>} byOrder The file's names for the layers that were paired by order.
 * @property {boolean} oneNumber
 * @property {string[]} classes
 * @property {Tried | null} tried
 * @property {Record<string, string>} answers
 * @property {Question[]} questions
 * @property {string[]} missing
 * @property {boolean} canBeKept
 * @property {[key: string, title: string][]} data
 */
export {};
