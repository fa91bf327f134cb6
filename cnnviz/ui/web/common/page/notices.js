// Messages that float over a page.

import { onReconnect, UNREACHABLE } from "../api/connection.js";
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
  onReconnect(() => text.textContent?.includes(UNREACHABLE) && dismiss());
  return {
    element: div("notices", notice),
    /** @param {{notice: string}} state */
    show(state) {
      text.textContent = state.notice;
      notice.hidden = !state.notice;
    },
  };
}
