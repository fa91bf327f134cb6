// Messages that float over a page.

import { button, div, el, span } from "./dom.js";

/** @param {() => void} dismiss */
export function notices(dismiss) {
  const text = span("");
  const notice = el(
    "div",
    { class: "notice", role: "alert", "data-testid": "notice" },
    text,
    button("×", dismiss, { class: "plain", "aria-label": "Dismiss" }),
  );
  const offline = el(
    "div",
    { class: "notice", role: "status" },
    "Reconnecting to the server… Your work is safe.",
  );
  return {
    element: div("notices", notice, offline),
    /** @param {{notice: string, connected: boolean}} state */
    show(state) {
      text.textContent = state.notice;
      notice.hidden = !state.notice;
      offline.hidden = state.connected;
    },
  };
}
