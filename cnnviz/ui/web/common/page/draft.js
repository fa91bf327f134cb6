// What Build and Train share, and keep over a restart of the browser: the design, and the choice of data.
// Every tab shows the one design. Each has its own choice of data, and a new one starts from the latest.

import { shortNames } from "../text/names.js";
import { createStore } from "./store.js";

/** @import { ListedData } from "../../generated/replies.js" */

/**
 * @typedef {import("../../generated/replies.js").Design} WholeDesign
 * @typedef {Partial<WholeDesign> & Pick<WholeDesign, "side" | "layers">} Design The server fills in the rest.
 * @typedef {Design["layers"][number]} Fields A layer's settings.
 * @typedef {{design: Design, time: number}} Shelved A design that another replaced.
 * @typedef {{design: Design | null, shelved: Shelved[], data: string}} Draft
 */

const STORAGE_KEY = "cnnviz-draft";
const TITLE_LENGTH = 34;

/** What a storage holds, if anything that can be read. @param {Storage} storage @returns {Partial<Draft>} */
function stored(storage) {
  try {
    return JSON.parse(storage.getItem(STORAGE_KEY) ?? "{}") ?? {};
  } catch {
    return {};
  }
}

export const draft = createStore(
  /** @type {Draft} */ ({
    design: null,
    shelved: [],
    data: "mnist",
    ...stored(localStorage),
    ...stored(sessionStorage),
  }),
);

/** What this tab last read or wrote. It writes only what it has changed since, so it undoes no other tab's work. */
const known = { ...draft.state };

for (const key of /** @type {const} */ (["design", "shelved", "data"])) {
  draft.watch([key], () => {
    if (draft.state[key] === known[key]) return;
    Object.assign(known, { [key]: draft.state[key] });
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...stored(localStorage), [key]: draft.state[key] }));
  });
}
draft.watch(["data"], () => sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ data: draft.state.data })));

function followOtherTabs() {
  const newest = stored(localStorage);
  const changed = /** @type {const} */ (["design", "shelved"]).filter(
    (key) => newest[key] && JSON.stringify(newest[key]) !== JSON.stringify(known[key]),
  );
  const changes = Object.fromEntries(changed.map((key) => [key, newest[key]]));
  Object.assign(known, changes);
  draft.update(changes);
}
// A tab that was asleep, or in the Back button's cache, has missed the storage events.
for (const event of ["storage", "pageshow", "focus"]) addEventListener(event, followOtherTabs);

/** @param {ListedData[]} all @returns {Record<string, import("../controls/fields.js").Option[]>} */
export function dataOptions(all) {
  const captions = shortNames(
    all.map(({ title }) => title),
    TITLE_LENGTH,
  );
  /** @param {ListedData} data @returns {import("../controls/fields.js").Option} */
  const option = (data) => [data.key, captions[all.indexOf(data)]];
  return {
    Public: all.filter(({ name }) => name).map(option),
    Yours: all.filter(({ name, problem }) => !name && !problem).map(option),
    Damaged: all.filter(({ name, problem }) => !name && problem).map(option),
  };
}
