// A camera shot. The camera is on only while its picture is on screen.

import { fileButton } from "../api/files.js";
import { button, div, el, fill } from "../page/dom.js";

/** @param {(file: File) => void} open @param {string} advice */
export function cameraFace(open, advice) {
  const face = div("face prompt");
  const video = el("video", { autoplay: true, playsinline: true });
  const shutter = button("Take the shot", shoot, { class: "primary shutter" });
  let onScreen = false;

  /** The middle square, which is what the preview shows. */
  function shoot() {
    const side = Math.min(video.videoWidth, video.videoHeight);
    const shot = el("canvas", { width: side, height: side });
    shot.getContext("2d")?.drawImage(video, (side - video.videoWidth) / 2, (side - video.videoHeight) / 2);
    shot.toBlob((blob) => blob && open(new File([blob], "Camera shot")), "image/jpeg", 0.92);
  }

  function stop() {
    if (video.srcObject instanceof MediaStream) for (const track of video.srcObject.getTracks()) track.stop();
    video.srcObject = null;
  }

  /** @param {string} words */
  const offerCameraApp = (words) =>
    fill(face, fileButton("Take a photo", open, true), el("p", { class: "muted" }, words));

  async function start() {
    // Over plain HTTP a browser has no live camera, but a phone still opens its camera app.
    if (!navigator.mediaDevices) return offerCameraApp(advice);
    fill(face, el("p", { class: "muted" }, "Waiting for the camera…"));
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
      stop();
      video.srcObject = stream;
      video.onloadeddata = () => fill(face, video, shutter);
      if (!onScreen) stop();
    } catch (error) {
      const refused = /** @type {Error} */ (error).name === "NotAllowedError";
      offerCameraApp(refused ? "The browser was not allowed to use the camera." : "No camera is available.");
    }
  }

  new IntersectionObserver((entries) => {
    onScreen = entries[entries.length - 1].isIntersecting;
    if (onScreen) start();
    else stop();
  }).observe(face);
  return face;
}
