// Choosing a picture file, and sending it to the server.

import { button, div, el } from "./dom.js";
import { post } from "./server.js";

const MAX_FILE_MB = 64; // as on the server; checked here too, so that a slow link does not carry it first

/** @param {File} file @returns {Promise<{id: string, preview: string}>} */
export async function sendPicture(file) {
  if (file.size > MAX_FILE_MB * 2 ** 20)
    throw new Error(`This file is too large. The limit is ${MAX_FILE_MB} MB.`);
  return post("picture", file);
}

/**
 * A button that opens the file chooser or, given `capture`, a phone's own camera.
 * @param {string} label @param {(file: File) => void} open @param {boolean} capture
 */
export function fileButton(label, open, capture = false) {
  const input = el("input", {
    type: "file",
    hidden: true,
    accept: capture ? "image/*" : "image/*,.heic,.heif,.avif,.tif,.tiff",
    capture: capture && "environment",
    "data-testid": capture ? "capture" : "upload",
    /** @param {{target: HTMLInputElement}} event */
    onchange({ target }) {
      if (target.files?.length) open(target.files[0]);
      target.value = ""; // so that the same file can be chosen again
    },
  });
  const choose = (/** @type {any} */ event) => event.currentTarget.previousSibling.click();
  return div("", input, button(label, choose, { class: "primary" }));
}
