// What Build, Train and Models have in common: one state, and a page that is drawn afresh from it.

import { connection, onReconnect, UNREACHABLE, watchConnection } from "../api/connection.js";
import { adoptTheme } from "../figures/colour.js";
import { div } from "./dom.js";
import { refill } from "./morph.js";
import { notices } from "./notices.js";
import { onClicker, scrollPage } from "./presenter.js";
import { createStore } from "./store.js";

const PATIENCE_MS = 60;

/**
 * @template {object} Own @param {string} name @param {Own} own
 * @param {(keyof Own)[]} patient Keys whose change brings another, and waits a moment to be drawn with it.
 */
export function createPage(name, own, patient = []) {
  const store = createStore({ ...own, theme: "light", notice: "", connected: true });
  const keys = /** @type {(keyof typeof store.state)[]} */ (Object.keys(store.state));
  const say = (/** @type {string} */ notice) => store.update(/** @type {any} */ ({ notice }));
  const [body, messages] = [div("body"), notices(() => say(""))];
  const root = div(`cnnviz workshop ${name}`, body, messages.element);
  /** It is given the keys that have changed since it last drew. @type {(changed: typeof keys) => import("./dom.js").Child[]} */
  let draw = () => [];
  /** @type {Partial<typeof store.state>} */
  let drawn = {};

  /** Once, however many things have changed. */
  function drawChanges() {
    const changed = keys.filter((key) => store.state[key] !== drawn[key]);
    if (!changed.length) return;
    drawn = { ...store.state };
    refill(body, ...draw(changed));
    messages.show(store.state);
  }
  /** For a change that is not in the state. */
  function redraw() {
    drawn = {};
    queueMicrotask(drawChanges);
  }
  const prompt = keys.filter((key) => !patient.some((other) => other === key));
  store.watch(prompt, () => queueMicrotask(drawChanges));
  store.watch(patient, () => setTimeout(drawChanges, PATIENCE_MS));
  watchConnection(["server"], () =>
    store.update(/** @type {any} */ ({ connected: connection.server === "up" })),
  );
  /** Something that the user asked for was not done, because the server was away. */
  let missed = false;
  onReconnect(() => {
    if (missed && root.isConnected) say("The server is back. Please try that again.");
    missed = false;
  });
  onClicker(() => root.isConnected, scrollPage);

  const complain = (/** @type {unknown} */ error) => say(/** @type {Error} */ (error).message);
  return {
    ...store,
    root,
    redraw,
    complain,

    /** Do something for the user, and tell them if it fails. @param {() => unknown} action */
    async attempt(action) {
      say("");
      missed = false;
      try {
        await action();
      } catch (error) {
        complain(error);
        missed = store.state.notice === UNREACHABLE;
      }
    },

    /** The page's `mount`. @param {typeof draw} view @param {() => Promise<unknown>} arrive Called on each visit, and when the server is back. */
    mounting(view, arrive) {
      draw = view;
      redraw();
      onReconnect(() => root.isConnected && arrive().catch(complain));
      /** @param {HTMLElement} parent @param {{ramps: import("../figures/colour.js").Ramps}} data */
      return (parent, { ramps }) => {
        const arrived = root.parentNode !== parent;
        if (arrived) parent.append(root);
        store.update(/** @type {any} */ ({ theme: adoptTheme(root, ramps) }));
        if (arrived) arrive().catch(complain);
      };
    },
  };
}

/** Of several requests, only the newest is answered. The others never settle. */
export function newestOnly() {
  let latest = 0;
  /** @template T @param {Promise<T>} request @returns {Promise<T>} */
  return (request) => {
    const turn = ++latest;
    return new Promise((resolve, reject) => {
      request.then(
        (answer) => turn === latest && resolve(answer),
        (error) => turn === latest && reject(error),
      );
    });
  };
}
