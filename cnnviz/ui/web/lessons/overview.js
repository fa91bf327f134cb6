// The course at a glance.

import { div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { draw } from "./blocks.js";

/** @import { Block, LessonCard } from "../generated/replies.js" */

const COVER_HEIGHT = 104;

/** A figure without its words and controls. @param {Block} block @returns {Block} */
function bare(block) {
  if (block.type === "picture") return { ...block, title: "", axes: undefined, legend: false, handles: [] };
  if (block.type !== "matrix") return "title" in block ? { ...block, title: "" } : block;
  const { key: _, ...matrix } = { key: "", ...block };
  return { ...matrix, title: "", overlay: undefined };
}

/** @param {LessonCard[]} cards */
export function overview(cards) {
  const links = cards.map(({ path, title, blurb, cover }, i) => {
    const figures = cover.map((block) => draw(bare(block)));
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
