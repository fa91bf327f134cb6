// Keys that are pressed in the frame stay there, but for the one that saves and the one that leaves.

import { state } from "../explore/state.js";

const frame = /** @type {HTMLElement} */ (frameElement);

const escapeHasWork = () =>
  state.pinned || state.block || state.panel === "tour" || document.querySelector("dialog[open]");

/** @param {KeyboardEvent} event */
function passOn(event) {
  const { key, code, keyCode, ctrlKey, metaKey, shiftKey } = event;
  if (key === "s" && (ctrlKey || metaKey)) {
    event.preventDefault(); // or the browser would offer to save the page
    const same = { key, code, keyCode, ctrlKey, metaKey, shiftKey, bubbles: true, cancelable: true };
    frame.dispatchEvent(new KeyboardEvent("keydown", same));
  } else if (key === "Escape" && !escapeHasWork()) {
    /** @type {HTMLElement | null} */ (frame.closest("[tabindex]"))?.focus({ preventScroll: true });
  }
}

// Heard before Explore's own listeners have acted on it.
addEventListener("keydown", passOn, true);

// The pad takes no focus, and the next key would then go to the notebook, where D D deletes a cell.
addEventListener("pointerdown", () => focus(), true);
