// The classes and their recordings on the server, and the model that is taught from them.

import { lastingWords } from "../../common/api/connection.js";
import { follow } from "../../common/api/jobs.js";
import { post } from "../../common/api/server.js";
import { startCamera } from "../input/camera.js";
import { refreshMenu, reopen } from "../models.js";
import { state, update, watch } from "../state.js";
import { canRecord, NO_COLLECTION, teaching, untaughtModel, updateTeaching, wantedModel } from "./state.js";

/** @import { JobResults, RecordedClass } from "../../generated/replies.js" */

let queue = Promise.resolve();
/** How many changes are in the queue. Only the last of them is followed by teaching. */
let changes = 0;

/** One after another, so that quick presses keep their order. @param {() => Promise<unknown>} step */
function inTurn(step) {
  updateTeaching({ steps: teaching.steps + 1 });
  queue = queue
    .then(step)
    .catch((error) => updateTeaching({ problem: lastingWords(error) }))
    .then(() => updateTeaching({ steps: teaching.steps - 1 }));
}

/**
 * @template {keyof JobResults} Route
 * @param {Route} route @param {object} request @param {(share: number) => void} [progress]
 */
export const runJob = (route, request, progress) =>
  follow(route, JSON.stringify(request), new AbortController().signal, (share, place = 0) => {
    updateTeaching({ place });
    progress?.(share);
  }).finally(() => updateTeaching({ place: 0 }));

/** @type {(() => void) | null} */
let laidOut = null;

/** Put a model in the live view, without the notice that a replaced model brings. @param {string} model */
function show(model) {
  return new Promise((resolve) => {
    laidOut = () => resolve(null);
    update({ notice: "", news: "" });
    reopen(model);
    if (!state.waiting) laidOut();
  });
}

async function learn() {
  const { data, start, taught: before } = teaching;
  if (!data) return;
  updateTeaching({ learning: true });
  try {
    const taught = await runJob("teach", { data, start });
    const isFollowed = state.model === before?.model || (state.panel === "teach" && state.tab === "camera");
    const model = taught?.model ?? untaughtModel();
    const isOnShow =
      model === state.model &&
      (!taught ||
        (taught.stamp === state.opened?.stamp &&
          taught.dataVersion === (state.described?.data?.version ?? "")));
    if (isFollowed && !isOnShow) await show(model);
    else refreshMenu().catch(() => {});
    updateTeaching({ taught });
  } finally {
    updateTeaching({ learning: false });
  }
}

/** Make a change, show what the server then has, and teach the model that. @param {() => Promise<unknown>} step */
export function change(step) {
  changes++;
  updateTeaching({ problem: "" });
  inTurn(step);
  inTurn(async () => {
    if (--changes > 0) return;
    await refresh();
    await learn();
  });
}

/** Another tab, or the Train page, may have changed or deleted the data. */
async function refresh() {
  const offered = await post("teachable", { data: teaching.data || null });
  const { classes } = offered;
  updateTeaching({ offered, ...(classes ? { classes } : teaching.data ? NO_COLLECTION : {}) });
}

/** The data set is made at the first recording, so that a look at this tab leaves nothing behind. */
export async function keptCollection() {
  if (!teaching.data) {
    const classes = teaching.classes.map(({ name }) => name);
    updateTeaching({ data: (await post("start-teaching", { classes, start: teaching.start })).key });
  }
  return teaching.data;
}

/** @param {string} data A data set's key, or "" for new classes. @param {typeof teaching.split} split */
export const openCollection = (data, split = "train") =>
  change(async () => {
    const offered = await post("teachable", { data: data || null });
    const start = offered.collections.find(({ key }) => key === data)?.start ?? teaching.start;
    updateTeaching({ ...NO_COLLECTION, offered, split, start: start || offered.starts[0].name });
    if (offered.classes) updateTeaching({ data, classes: offered.classes });
    else if (data) updateTeaching({ problem: "Those recordings are no longer there." });
    else showStart();
  });

export const catchUp = () => change(async () => showStart());

/** On coming to the tab: the classes of the open model, or else those that were last in use. */
export function resume() {
  if (teaching.steps > 0) return;
  inTurn(async () => {
    const { collections } = await post("teachable");
    if (changes > 0) return;
    const own = collections.find(({ model }) => model === state.model);
    const key = own?.key ?? (teaching.offered ? teaching.data : (collections.at(-1)?.key ?? ""));
    if (teaching.offered && key === teaching.data) catchUp();
    else openCollection(key);
  });
}

/** Until there are recordings, a camera that is on shows what the starting network makes of things. */
function showStart() {
  const isReady = state.tab === "camera" && state.panel === "teach" && canRecord();
  if (isReady && !teaching.data) update({ model: teaching.start, notice: "", news: "" });
}

/** Switch the camera on, in front of the right network. */
export function begin() {
  if (state.model !== wantedModel() && !teaching.learning)
    update({ model: wantedModel(), notice: "", news: "" });
  if (!state.filming) startCamera();
}

/** @param {string} start */
export const chooseStart = (start) =>
  change(async () => {
    updateTeaching({ start });
    showStart();
  });

export const downloadStart = () =>
  change(async () => {
    updateTeaching({ downloaded: 0, downloadFailed: false });
    try {
      await runJob("download-model", { model: teaching.start }, (downloaded) =>
        updateTeaching({ downloaded }),
      );
      await refresh();
      begin();
    } catch (error) {
      updateTeaching({ downloadFailed: true });
      throw error;
    } finally {
      updateTeaching({ downloaded: null });
    }
  });

/**
 * Until there is a data set, the classes change only here.
 * @param {RecordedClass[]} classes
 * @param {"add-class" | "rename-class" | "remove-class"} route @param {{name: string, to?: string, count?: number}} request
 */
function changeClasses(classes, route, request) {
  if (!teaching.data && teaching.takes.length === 0) return updateTeaching({ classes, problem: "" });
  const { name, to } = request;
  if (to) updateTeaching({ renaming: new Map([...teaching.renaming, [name, to]]) });
  change(async () => {
    try {
      await post(route, { data: await keptCollection(), ...request });
      const now = await post("teachable", { data: teaching.data });
      for (const take of teaching.takes) if (to && take.name === name) take.name = to;
      updateTeaching({ classes: now.classes ?? classes });
    } finally {
      updateTeaching({ renaming: new Map([...teaching.renaming].filter(([old]) => old !== name)) });
    }
  });
}

export function addClass() {
  const { classes } = teaching;
  let number = classes.length + 1;
  while (classes.some(({ name }) => name === `Class ${number}`)) number++;
  const name = `Class ${number}`;
  updateTeaching({ classes: [...classes, { name, recordings: [] }] }); // at once, so that its name can be typed
  changeClasses(teaching.classes, "add-class", { name });
}

/** @param {string} name @param {string} to */
export function renameClass(name, to) {
  const renamed = teaching.classes.map((each) => (each.name === name ? { ...each, name: to } : each));
  changeClasses(renamed, "rename-class", { name: teaching.renaming.get(name) ?? name, to });
}

/** @param {string} name @param {number} count Of its frames. */
export function removeClass(name, count) {
  const rest = teaching.classes.filter((each) => each.name !== name);
  changeClasses(rest, "remove-class", { name, count });
}

/** @param {number} recording */
export const removeRecording = (recording) =>
  change(() => post("remove-recording", { data: teaching.data, recording }));

export const deleteEverything = () =>
  change(async () => {
    if (state.model === teaching.taught?.model) await show(untaughtModel());
    await post("delete-teaching", { data: teaching.data });
    updateTeaching({ ...NO_COLLECTION, takes: teaching.takes.filter(({ failed }) => !failed) });
    await refreshMenu();
  });

watch(["waiting"], () => state.waiting || laidOut?.());
