// What the notebook's page hands to this frame.

/** @type {import("./widget.js").Cell} */
export const cell = /** @type {any} */ (frameElement).enter();

// The frame shares the notebook's storage, where two widgets would overwrite each other's drawings.
const storage = {
  getItem: (/** @type {string} */ key) => cell.stored.get(key) ?? null,
  setItem: (/** @type {string} */ key, /** @type {string} */ text) => cell.stored.set(key, text),
  removeItem: (/** @type {string} */ key) => cell.stored.delete(key),
};
for (const name of ["sessionStorage", "localStorage"])
  Object.defineProperty(window, name, { value: storage });
