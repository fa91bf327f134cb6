// Sending a picture to the server. If it is refused, what is on the pad stays.

import { lastingWords } from "../../common/api/connection.js";
import { sendAgain, sendPicture } from "../../common/api/files.js";
import { state, update } from "../state.js";
import { replaceSource } from "./history.js";

/** @import { Source } from "../state.js" */

let latest = 0;

/** @param {File} file @param {Partial<Source>} more */
export async function openPicture(file, more = {}) {
  const ticket = ++latest;
  update({ reading: true, notice: "" });
  try {
    const source = { strokes: [], picture: { ...(await sendPicture(file)), name: file.name }, ...more };
    if (ticket !== latest || state.penDown) return;
    replaceSource(source);
    update({ tab: "draw" });
  } catch (error) {
    if (ticket === latest) update({ notice: `${file.name}: ${lastingWords(error)}` });
  } finally {
    if (ticket === latest) update({ reading: false });
  }
}

/** @param {Source} forgotten @param {string} apology For when the file is gone too, as after a reload. */
export async function sendPictureAgain(forgotten, apology) {
  const { picture } = forgotten;
  const id = picture && (await sendAgain(picture.id));
  if (state.source !== forgotten) return;
  update(picture && id ? { source: { ...forgotten, picture: { ...picture, id } } } : { notice: apology });
}

/** Only an upload's id has no colon. */
export const isUpload = () => state.source.picture?.id.includes(":") === false;

/** A quarter turn clockwise, as one step to undo. */
export const turnPicture = () => replaceSource({ ...state.source, turn: ((state.source.turn ?? 0) + 1) % 4 });
