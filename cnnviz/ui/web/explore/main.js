// The Explore page: the input on the left, the whole network beside it, and the inspector below.

import { adoptTheme } from "../shared/colour.js";
import { button, div, el, span } from "../shared/dom.js";
import { post } from "../shared/server.js";
import { startFeed } from "./feed.js";
import { inputPanel } from "./input/panel.js";
import { highlight } from "./inspector/highlights.js";
import { listenForPointing } from "./inspector/pointing.js";
import { sheet } from "./network/sheet.js";
import { networkView } from "./network/view.js";
import { panel } from "./panel/panel.js";
import { isFirstVisit, state, update, watch } from "./state.js";

/** @import { Ramps } from "../shared/colour.js" */
/** @import { Start } from "./state.js" */

const OPENING_SAMPLE = "3";

// Built once and moved into each new mount, so that nothing is lost when the page changes.
const root = div("cnnviz explore");
let built = false;

function notices() {
  const text = span("");
  const notice = el(
    "div",
    { class: "notice", role: "alert", "data-testid": "notice" },
    text,
    button("×", () => update({ notice: "" }), { class: "plain", "aria-label": "Dismiss" }),
  );
  const offline = el(
    "div",
    { class: "notice", role: "status" },
    "Reconnecting to the server… Your drawing is safe.",
  );
  watch(["notice", "connected"], () => {
    text.textContent = state.notice;
    notice.hidden = !state.notice;
    offline.hidden = state.connected;
  });
  return div("notices", notice, offline);
}

async function build() {
  built = true;
  startFeed();
  try {
    /** @type {Start} */
    const start = await post("start");
    const opening = start.drawings.find(({ name }) => name === OPENING_SAMPLE);
    if (isFirstVisit && opening) update({ source: { strokes: opening.strokes, sample: true } });
    root.replaceChildren(
      inputPanel(start),
      networkView(),
      panel(),
      sheet(),
      notices(),
      listenForPointing(root),
    );
    highlight(root);
  } catch (error) {
    root.replaceChildren(`${/** @type {Error} */ (error).message} Reload the page to try again.`);
  }
}

/** @param {HTMLElement} parent @param {{ramps: Ramps}} data */
export function mount(parent, { ramps }) {
  if (root.parentNode !== parent) parent.append(root);
  update({ theme: adoptTheme(root, ramps) });
  if (!built) build();
}
