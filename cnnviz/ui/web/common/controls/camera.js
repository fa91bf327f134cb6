// The camera, which is on only while its picture is in view. And a face that takes one shot with it.

import { fileButton } from "../api/files.js";
import { button, div, el, fill } from "../page/dom.js";

export const WAITING = "Waiting for the camera…";
const UNPLUGGED = "The camera was unplugged or switched off.";
/** By the name of the browser's error. @type {Record<string, string>} */
const PROBLEMS = {
  NotAllowedError:
    "The browser was not allowed to use the camera. Allow it beside the address, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera would not start. Another program may be using it.",
};

/** Over plain HTTP a browser has no live camera, but a phone still opens its camera app. */
export const hasLiveCamera = () => Boolean(navigator.mediaDevices);

/** The number that a recording's frames share. No other tab will choose the same. */
export const newRecording = () => 1 + Math.floor(Math.random() * 2 ** 48);

/**
 * @param {HTMLElement} face It must be on screen, in a tab that is on show, for the camera to be on.
 * @param {(on: boolean, problem?: string) => void} report It is on once the video has a picture.
 */
export function camera(face, report) {
  const video = el("video", { autoplay: true, playsinline: true });
  video.muted = true; // or a browser may not play it unasked
  let [wanted, onScreen] = [false, false];
  /** Stands for the camera's present run, from asking for it until it stops. @type {object | null} */
  let run = null;

  /** @param {MediaProvider | null} stream */
  function release(stream) {
    if (stream instanceof MediaStream) for (const track of stream.getTracks()) track.stop();
  }

  /** @param {string} [problem] */
  function stop(problem) {
    release(video.srcObject);
    video.srcObject = video.onloadeddata = run = null;
    if (problem) wanted = false;
    report(false, problem);
  }

  async function start() {
    const own = {};
    run = own;
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
      if (own !== run) return release(stream); // it went out of view while the browser was asking
      video.srcObject = stream;
      video.onloadeddata = () => report(true);
      stream.getVideoTracks()[0].onended = () => stop(UNPLUGGED);
    } catch (error) {
      if (own === run) stop(PROBLEMS[/** @type {Error} */ (error).name] ?? "No camera is available.");
    }
  }

  function follow() {
    const on = wanted && onScreen && !document.hidden;
    if (on && !run) start();
    if (!on && run) stop();
  }

  document.addEventListener("visibilitychange", follow);
  new IntersectionObserver((entries) => {
    onScreen = entries[entries.length - 1].isIntersecting;
    follow();
  }).observe(face);
  return {
    video,
    /** @param {boolean} on */
    want(on) {
      wanted = on;
      follow();
    },
  };
}

/**
 * Copy the middle of the video, which is what a preview shows, at the canvas's size.
 * @param {HTMLVideoElement} video @param {HTMLCanvasElement} canvas
 */
export function copyMiddle(video, canvas) {
  const scale = Math.max(canvas.width / video.videoWidth, canvas.height / video.videoHeight);
  const [width, height] = [scale * video.videoWidth, scale * video.videoHeight];
  canvas
    .getContext("2d", { willReadFrequently: true })
    ?.drawImage(video, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
}

/** @param {(file: File) => void} open @param {string} advice */
export function cameraFace(open, advice) {
  const face = div("face prompt");
  const shutter = button("Take the shot", shoot, { class: "primary shutter" });
  const say = (/** @type {string} */ words) => el("p", { class: "muted" }, words);
  const { video, want } = camera(face, (on, problem) => {
    if (on) fill(face, video, shutter);
    else if (problem)
      fill(face, say(problem), button("Try again", start), fileButton("Take a photo", open, true));
    else fill(face, say(WAITING));
  });

  function start() {
    fill(face, say(WAITING));
    want(true);
  }

  function shoot() {
    const side = Math.min(video.videoWidth, video.videoHeight);
    const shot = el("canvas", { width: side, height: side });
    copyMiddle(video, shot);
    shot.toBlob((blob) => blob && open(new File([blob], "Camera shot")), "image/jpeg", 0.92);
  }

  if (hasLiveCamera()) start();
  else fill(face, fileButton("Take a photo", open, true), say(advice));
  return face;
}
