// Presenter mode: the style sheets lay each page out for a projector, and a clicker's keys step through it.

import { el } from "./dom.js";
import { recall, remember } from "./storage.js";

const STORAGE_KEY = "cnnviz-presenting";
const MARGIN = 16; // pixels at the end of a page, with nothing in them
const blank = el("div", { style: "position: fixed; z-index: 9999999; inset: 0; background: #000" });
blank.onclick = () => blank.remove();

export const presenting = () => document.documentElement.hasAttribute("data-presenting");

/** The window then gets a "presenting" event. @param {boolean} on */
export function setPresenting(on) {
  document.documentElement.toggleAttribute("data-presenting", on);
  remember(STORAGE_KEY, on ? "yes" : "");
  dispatchEvent(new Event("presenting"));
}

/**
 * A clicker sends Page Down and Page Up. Outside presenter mode they scroll, as usual.
 * @param {() => boolean} isOnShow @param {(by: number) => void} step
 */
export function onClicker(isOnShow, step) {
  addEventListener("keydown", (event) => {
    const by = { PageUp: -1, PageDown: 1 }[event.key];
    if (!by || !presenting() || !isOnShow() || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    step(by);
  });
}

/** Scroll by most of a screen. False if the page is at that end already. @param {number} by */
export function scrollPage(by) {
  const page = /** @type {Element} */ (document.querySelector('[data-testid="stMain"]'));
  const left = by > 0 ? page.scrollHeight - page.clientHeight - page.scrollTop : page.scrollTop;
  page.scrollBy(0, by * 0.7 * innerHeight);
  return left > MARGIN;
}

/** @param {KeyboardEvent} event */
const isTyping = ({ target, ctrlKey, metaKey }) =>
  ctrlKey || metaKey || (target instanceof Element && target.matches("input[type=text], textarea"));

addEventListener(
  "keydown",
  (event) => {
    if (blank.isConnected) {
      event.stopImmediatePropagation();
      blank.remove();
    } else if (presenting() && [".", "b", "B"].includes(event.key) && !isTyping(event))
      document.body.append(blank);
  },
  true,
);
setPresenting(Boolean(recall(STORAGE_KEY)));
