// The Explore page: the input on the left, the whole network beside it, and the inspector below.

import { adoptTheme } from "../common/colour.js";
import { div } from "../common/dom.js";
import { notices } from "../common/notices.js";
import { releaseFocus } from "../common/player.js";
import { post } from "../common/server.js";
import { startFeed } from "./feed.js";
import { inputPanel } from "./input/panel.js";
import { highlight } from "./inspector/highlights.js";
import { listenForPointing } from "./inspector/pointing.js";
import { sheet } from "./network/sheet.js";
import { networkView } from "./network/view.js";
import { panel } from "./panel/panel.js";
import { isFirstVisit, state, update, watch } from "./state.js";

/** @import { Ramps } from "../common/colour.js" */
/** @import { Start } from "./state.js" */

const OPENING_SAMPLE = "3";

// Built once and moved into each new mount, so that nothing is lost when the page changes.
const root = div("cnnviz explore");
let built = false;

/** A link may name a model, and a layer to inspect or a tab to open. */
function followLink() {
  const link = new URLSearchParams(location.search);
  if (!["model", "layer", "tab"].some((key) => link.has(key))) return;
  history.replaceState(history.state, "", location.pathname); // or a reload would undo later choices
  update({ model: link.get("model") ?? "digits", link: { layer: link.get("layer"), tab: link.get("tab") } });
}

async function build() {
  built = true;
  startFeed();
  try {
    /** @type {Start} */
    const start = await post("start");
    const opening = start.drawings.find(({ name }) => name === OPENING_SAMPLE);
    if (isFirstVisit && opening) update({ source: { strokes: opening.strokes, sample: true } });
    const messages = notices(() => update({ notice: "" }));
    watch(["notice", "connected"], () => messages.show(state));
    root.replaceChildren(
      inputPanel(start),
      networkView(),
      panel(),
      sheet(),
      messages.element,
      listenForPointing(root),
    );
    highlight(root);
    releaseFocus(root);
  } catch (error) {
    root.replaceChildren(`${/** @type {Error} */ (error).message} Reload the page to try again.`);
  }
}

/** @param {HTMLElement} parent @param {{ramps: Ramps}} data */
export function mount(parent, { ramps }) {
  if (root.parentNode !== parent) parent.append(root);
  update({ theme: adoptTheme(root, ramps) });
  followLink();
  if (!built) build();
}
