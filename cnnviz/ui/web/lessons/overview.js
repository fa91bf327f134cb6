// The course at a glance.

import { div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { draw } from "./blocks.js";

/** @typedef {{path: string, title: string, blurb: string, cover: any[]}} Card */

const COVER_HEIGHT = 104;

/** @param {Card[]} cards */
export function overview(cards) {
  const links = cards.map(({ path, title, blurb, cover }, i) => {
    const figures = cover.map((block) =>
      draw({ ...block, title: "", key: null, axes: null, legend: false, overlay: null, handles: [] }),
    );
    const picture = el("div", { class: "cover", inert: true }, div("group row-group", ...figures));
    return pageLink(
      path,
      "card",
      picture,
      el("h2", {}, span("count", String(i + 1)), title),
      el("p", { class: "muted" }, blurb),
    );
  });
  const words =
    "From one neuron to a network that learns, and on to one that finds things. School maths is all that you need.";
  return div(
    "overview",
    el("h1", {}, "How a convolutional network works"),
    el("p", { class: "muted" }, words),
    div("cards", ...links),
  );
}

/** Once they are on the page, shrink the covers to fit their cards. @param {Element} root */
export function fitCovers(root) {
  for (const cover of root.querySelectorAll(".cover")) {
    const figures = /** @type {HTMLElement} */ (cover.firstElementChild);
    figures.style.scale = String(
      Math.min(COVER_HEIGHT / figures.offsetHeight, (cover.clientWidth - 16) / figures.offsetWidth),
    );
  }
}
