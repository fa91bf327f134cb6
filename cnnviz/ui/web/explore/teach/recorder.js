// Hold to record. Frames go to the server while the button is down, so that little is left to do on release.

import { post } from "../../common/api/server.js";
import { newRecording } from "../../common/controls/camera.js";
import { MAX_FRAMES_A_REQUEST, MAX_FRAMES_A_TAKE, RECORDED_A_SECOND } from "../../generated/limits.js";
import { isWarmedUp, shotToKeep } from "../input/video.js";
import { base64Of, state, watch } from "../state.js";
import { begin, change, keptCollection, runJob } from "./collection.js";
import { teaching, updateTeaching } from "./state.js";

/** @import { Take } from "./state.js" */

const TOO_SOON = "The camera was not ready. Hold the button down until frames appear.";
const TOO_SHORT = "That took one frame. Hold the button down to record more.";
const FULL = `A recording ends at ${MAX_FRAMES_A_TAKE} frames. Record again for more.`;
/** By the number of frames. @type {Record<number, string>} */
const HINTS = { 0: TOO_SOON, 1: TOO_SHORT, [MAX_FRAMES_A_TAKE]: FULL };
/** A busy server or a slow link gets fewer frames a second, and not a long wait after the release. */
const MOST_UNSENT = 2 * MAX_FRAMES_A_REQUEST;

let takenAt = 0;
/** Tells `send` that there is another frame, or that there will be no more. */
let wake = () => {};

const heldTake = () => teaching.takes.find(({ held }) => held);
const redraw = () => updateTeaching({ takes: [...teaching.takes] });

/** @param {Take} take */
export const discard = (take) => updateTeaching({ takes: teaching.takes.filter((other) => other !== take) });

function takeFrame() {
  const take = heldTake();
  if (!take || !isWarmedUp() || take.frames.length - take.sent >= MOST_UNSENT) return;
  const [now, step] = [performance.now(), 1000 / RECORDED_A_SECOND];
  if (take.frames.length > 0 && now - takenAt < step) return;
  takenAt = Math.max(takenAt + step, now - step / 2); // the video's frames do not come at just these times
  take.frames.push(shotToKeep());
  wake();
  if (take.frames.length === MAX_FRAMES_A_TAKE) release();
  redraw();
}

/** @param {Take} take */
async function send(take) {
  const recording = take.id;
  while (take.held || take.sent < take.frames.length) {
    const frames = take.frames.slice(take.sent, take.sent + MAX_FRAMES_A_REQUEST);
    if (frames.length === 0) {
      await new Promise((resolve) => {
        wake = () => resolve(null);
      });
      continue;
    }
    await runJob("record", {
      data: await keptCollection(),
      start: teaching.start,
      recording,
      first: take.sent,
      frames: frames.map((frame) => ({ jpeg: base64Of(frame) })),
    });
    take.sent += frames.length;
  }
  if (take.sent === 0) return discard(take);
  const { name } = take;
  const classes = await post("keep-recording", { data: teaching.data, name, split: take.split, recording });
  updateTeaching({ classes, takes: teaching.takes.filter((other) => other !== take) });
}

/** If that fails the frames stay here, to be tried again. @param {Take} take @param {string} name Of the class. */
export function save(take, name) {
  Object.assign(take, { name, sent: 0, failed: false });
  redraw();
  change(() =>
    send(take).catch((error) => {
      Object.assign(take, { held: false, failed: true });
      redraw();
      throw error;
    }),
  );
}

/** @param {string} name Of the class. */
export function press(name) {
  if (heldTake()) return;
  begin();
  const [id, { split }] = [newRecording(), teaching];
  const take = { id, name, split, frames: [], sent: 0, held: true, failed: false };
  updateTeaching({ takes: [...teaching.takes, take], hint: "" });
  save(take, name);
  takeFrame();
}

export function release() {
  const take = heldTake();
  if (!take) return;
  take.held = false;
  updateTeaching({ hint: HINTS[take.frames.length] ?? "" });
  wake();
  redraw();
}

export function startRecorder() {
  watch(["filmed"], takeFrame);
  watch(["filming", "panel"], () => (state.filming && state.panel === "teach") || release());
  // Heard anywhere, so that a recording cannot outlast the hand that began it.
  for (const type of ["pointerup", "pointercancel", "blur"]) addEventListener(type, release);
  addEventListener("keyup", ({ key }) => isPressKey(key) && release());
  // The browser then asks before it leaves a recording that is only here.
  addEventListener("beforeunload", (event) => {
    if (teaching.takes.length > 0) event.preventDefault();
  });
}

/** @param {string} key */
export const isPressKey = (key) => key === " " || key === "Enter";
