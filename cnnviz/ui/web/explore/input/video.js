// Frames of the camera's video, on their way through the network.
// The frame on show is the one whose answer is on show. No other is kept, unless it is recorded.

import { copyMiddle } from "../../common/controls/camera.js";
import { clamp, el } from "../../common/page/dom.js";
import { MAX_SHOT_SIDE } from "../../generated/limits.js";
import { state, update, watch } from "../state.js";

const QUALITY = 0.9;
// The longer side of a frame. Finding ink takes far longer than the network does, and grows with the area.
const SIDES = { usual: 320, page: 480 };
/** With frames further apart than this, it is hard to aim the camera by them. */
export const SLOW_MS = 200;
const USUAL_FRAME_MS = 1000 / 30;
/** A camera's first frames are dark, until it has found its exposure. */
const WARM_UP_SECONDS = 0.5;

/** The frame that the network last answered for. */
export const onShow = el("canvas", { class: "frame", role: "img", "aria-label": "The camera's picture" });
const inFlight = el("canvas");
/** The video has a frame that has not been sent. */
let unsent = false;
/** The video has had a frame since it was switched on. Until then, a copy of it is black. */
let hasBegun = false;
/** The video, once there is one. @type {HTMLVideoElement} */
let playing;
let [takenAt, usualWait] = [0, 0];

/** How long a frame has lately waited for its answer, in milliseconds. */
export const lag = () => usualWait;

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function setSize(canvas, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

/** A frame has the input's shape, so that little of it is cropped off. */
export function frameSize() {
  const { shape: [, height, width] = [1, 1, 1], preparation, crop = 1 } = state.described?.input ?? {};
  const longer = Math.max(height, width);
  const least = preparation === "photo" || height === width ? SIDES.usual : SIDES.page;
  const side = Math.round(clamp(longer / crop, least, MAX_SHOT_SIDE));
  return [width, height].map((length) => Math.ceil((side * length) / longer));
}

/** Note each new frame of the video, for as long as `state.filming`. @param {HTMLVideoElement} video */
export function followVideo(video) {
  playing = video;
  let cancel = () => {};
  function arrived() {
    unsent = hasBegun = true;
    awaitFrame();
    update({ filmed: state.filmed + 1 });
  }
  function awaitFrame() {
    if (video.requestVideoFrameCallback) {
      const callback = video.requestVideoFrameCallback(arrived);
      cancel = () => video.cancelVideoFrameCallback(callback);
    } else {
      const timer = setTimeout(arrived, USUAL_FRAME_MS);
      cancel = () => clearTimeout(timer);
    }
  }
  watch(["filming"], () => {
    if (state.filming) return awaitFrame();
    cancel();
    unsent = hasBegun = false;
    setSize(inFlight, 0, 0);
  });
}

/** The video's newest frame as a JPEG's data URL, or null if it has been sent already. */
export function takeShot() {
  if (!unsent) return null;
  const [width, height] = frameSize();
  [unsent, takenAt] = [false, performance.now()];
  return shoot(inFlight, width, height);
}

export const isWarmedUp = () => hasBegun && playing.currentTime >= WARM_UP_SECONDS;

/** A frame to record. It is cut and sized as a taught network's live frames are. */
export const shotToKeep = () => shoot(el("canvas"), SIDES.usual, SIDES.usual);

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
function shoot(canvas, width, height) {
  setSize(canvas, width, height);
  copyMiddle(playing, canvas);
  return canvas.toDataURL("image/jpeg", QUALITY); // toBlob would wait for the page to be idle
}

/** The answer has come for the shot that was taken last. Returns false if the video has stopped since. */
export function showShot() {
  if (inFlight.width === 0) return false;
  usualWait += 0.25 * (Math.min(performance.now() - takenAt, 2 * SLOW_MS) - usualWait);
  setSize(onShow, inFlight.width, inFlight.height);
  onShow.getContext("2d", { alpha: false, willReadFrequently: true })?.drawImage(inFlight, 0, 0);
  return true;
}
