// What only a browser can do for pages/models.py: send files, save one, and show the import dialog.

import { chooser } from "../common/api/files.js";
import { post, ROOT, withQuery } from "../common/api/server.js";
import { downloadWeights } from "../common/api/weights.js";
import { el } from "../common/page/dom.js";
import { importModel, settleModel } from "../importing/dialog.js";

/** @import { BrowserOrder } from "../generated/replies.js" */

const ACTIONS = {
  /** @param {BrowserOrder} order */
  save: async ({ model }) =>
    el("a", { download: true, href: new URL(withQuery("model-file", { model }), ROOT) }).click(),
  /** @param {BrowserOrder} order */
  settle: ({ model }) => settleModel(model),
  /** @param {BrowserOrder} order */
  download: ({ model, megabytes }) => downloadWeights(model, model, megabytes),
};

/** @type {(outcome: {problem: string}) => void} */
let tellPython = () => {};
let lastOrder = "";

/** The page is then drawn again, with whatever has changed. @param {Promise<unknown>} work */
const follow = (work) =>
  work.then(
    () => tellPython({ problem: "" }),
    (error) => tellPython({ problem: error.message }),
  );

const upload = chooser("Upload a model", { multiple: true }, (files) => follow(importModel(files)), "upload");
// The server gets ready to read while the file is chosen. If it cannot be reached, the upload will say so.
upload.querySelector("input")?.addEventListener("click", () => post("import-warm-up", {}).catch(() => {}));

/** @param {HTMLElement} parent @param {{order: BrowserOrder | null}} data @param {typeof tellPython} tell */
export function mount(parent, { order }, tell) {
  tellPython = tell;
  if (upload.parentNode !== parent) parent.append(upload);
  if (!order || order.id === lastOrder) return;
  lastOrder = order.id;
  follow(ACTIONS[order.action](order));
}
