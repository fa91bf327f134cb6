// The page for the projector: how to join, and how many have.

import { post } from "../common/api/server.js";
import { div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { createPage } from "../common/page/page.js";

/** @typedef {{address: string, onlyHere: boolean, code: string | null, link: string, qr: string, students: number, offered: string[], owner: boolean}} Invitation */

const POLL_MS = 2000;
const page = createPage("classroom", { invitation: /** @type {Invitation | null} */ (null) });
const refresh = async () => page.update({ invitation: await post("invitation") });

function view() {
  if (!page.state.invitation) return [];
  const { address, onlyHere, code, link, qr, students, offered, owner } = page.state.invitation;
  const models = offered.length ? `Everyone can open ${offered.join(", ")}. ` : "";
  return [
    el("img", { src: qr, alt: `QR code for ${link}`, "data-testid": "qr" }),
    div(
      "invitation",
      el("h1", {}, "Join the class"),
      span("muted", "Point your phone's camera at the square, or go to"),
      el("b", { "data-testid": "address" }, address.replace(/^http:\/\/|\/$/g, "")),
      code && span("muted", "and type this code"),
      code &&
        el(
          "b",
          { class: "code", "data-testid": "code" },
          /^\w{8}$/.test(code) && code === code.toLowerCase() ? `${code.slice(0, 4)} ${code.slice(4)}` : code,
        ),
      onlyHere &&
        el("p", { class: "trouble small" }, "Phones cannot reach this address. Start it without --host."),
      el(
        "p",
        { role: "status", "data-testid": "students" },
        `${students} ${students === 1 ? "student has" : "students have"} it open.`,
      ),
      el(
        "p",
        { class: "muted small" },
        models,
        owner && pageLink("models", "link", "Offer the class a model"),
      ),
    ),
  ];
}

// A failure shows as the banner that every page has.
setInterval(() => page.root.isConnected && refresh().catch(() => {}), POLL_MS);
export const mount = page.mounting(view, refresh);
