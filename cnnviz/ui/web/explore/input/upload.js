// Choosing, dropping or pasting a picture file.

import { fileButton } from "../../common/api/files.js";
import { div, el } from "../../common/page/dom.js";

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
