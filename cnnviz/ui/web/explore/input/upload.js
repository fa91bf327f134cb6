// Choosing, dropping or pasting a picture file.

import { button, div, el } from "../../shared/dom.js";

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
    onchange() {
      if (input.files?.length) open(input.files[0]);
      input.value = ""; // so that the same file can be chosen again
    },
  });
  return div(
    "",
    input,
    button(label, () => input.click(), { class: "primary" }),
  );
}

/** @param {(file: File) => void} open */
export function uploadFace(open) {
  const face = div(
    "face prompt",
    fileButton("Choose a picture", open),
    el("p", { class: "muted" }, "or drop one anywhere on the page, or paste one"),
  );

  /** @param {Event} event @param {DataTransfer | null} transfer */
  function take(event, transfer) {
    if (!face.isConnected || !transfer?.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page to show the file
    face.parentElement?.classList.toggle("dropping", event.type === "dragover");
    if (transfer.files.length && (event.type === "drop" || event.type === "paste")) open(transfer.files[0]);
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, (event) => take(event, event.dataTransfer));
  }
  addEventListener("paste", (event) => take(event, event.clipboardData));
  return face;
}
