// The learner's own drawing and picture. No address holds them, so the tab does, for Back and for a reload.

import { sendAgain } from "../common/api/files.js";
import { recall, remember } from "../common/page/storage.js";
import { change, state, update, watch } from "./state.js";

const PICTURE_KEY = "cnnviz-lesson-picture";

/** Each example has its own, so that a link to another one opens on its sample. @param {string} lesson @param {import("./state.js").LessonSettings} settings */
const drawingKey = (lesson, { sample = "" }) => `cnnviz-lesson-drawing/${lesson}/${sample}`;

/** @param {string} key */
const kept = (key) => JSON.parse(recall(key) ?? "null");

/** @param {string} key @param {object | null} value */
const keep = (key, value) => remember(key, JSON.stringify(value));

/** @param {string} lesson @param {import("./state.js").LessonSettings} settings @returns {number[][] | null} */
export const drawingFor = (lesson, settings) => kept(drawingKey(lesson, settings));

/** The server keeps only a few pictures, and none over a restart. */
async function sendForgotten() {
  const { picture, settings, shown } = state;
  if (!picture || shown?.page.forgotten !== picture.id || settings.photo !== "own") return;
  const id = await sendAgain(picture.id);
  if (state.picture !== picture) return;
  if (id) return update({ picture: { ...picture, id } });
  change({ photo: null, turn: null });
  update({ picture: null, notice: `The server no longer has ${picture.name}. Please choose it again.` });
}

export function keepOwnWork() {
  update({ picture: kept(PICTURE_KEY) });
  watch(["picture"], () => keep(PICTURE_KEY, state.picture));
  watch(["drawing", "moving", "settings"], () => {
    if (!state.moving) keep(drawingKey(state.lesson, state.settings), state.drawing);
  });
  watch(["shown"], sendForgotten);
}
