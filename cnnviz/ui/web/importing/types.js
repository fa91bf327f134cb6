/**
 * What the import dialog knows.
 *
 * @typedef {import("../generated/replies.js").FileContents & Upload} Staged A file that the server has read.
 *
 * @typedef {object} Upload
 * @property {string} key
 * @property {string} name To keep it under, at first.
 * @property {{model: string, stamp: string}} [settles] The model that it is to take the place of.
 * @property {boolean} [needsEveryAnswer]
 */
export {};
