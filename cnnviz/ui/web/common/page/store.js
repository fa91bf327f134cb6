/**
 * One object holds a page's state. Parts of the page change it, and watch the keys that they show.
 * @template {object} State
 * @param {State} state
 */
export function createStore(state) {
  /** @type {{keys: (keyof State)[], react: () => void}[]} */
  const watchers = [];
  return {
    state: /** @type {Readonly<State>} */ (state),

    /** @param {Partial<State>} changes */
    update(changes) {
      const changed = /** @type {(keyof State)[]} */ (Object.keys(changes)).filter(
        (key) => changes[key] !== state[key],
      );
      Object.assign(state, changes);
      for (const { keys, react } of watchers) if (keys.some((key) => changed.includes(key))) react();
    },

    /** Call `react` now, and whenever one of the keys changes. @param {(keyof State)[]} keys @param {() => void} react */
    watch(keys, react) {
      watchers.push({ keys, react });
      react();
    },
  };
}
