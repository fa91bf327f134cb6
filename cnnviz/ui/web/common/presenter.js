// Presenter mode: the style sheets lay each page out for a projector, and a clicker's keys step through it.

import { el, isShown } from "./dom.js";

const STORAGE_KEY = "cnnviz-presenting";
const blank = el("div", { style: "position: fixed; z-index: 9999999; inset: 0; background: #000" });
blank.onclick = () => blank.remove();

export const presenting = () => document.documentElement.hasAttribute("data-presenting");

/** @param {boolean} on */
export function setPresenting(on) {
  document.documentElement.toggleAttribute("data-presenting", on);
  sessionStorage.setItem(STORAGE_KEY, on ? "yes" : "");
}

/**
 * A clicker sends Page Down and Page Up. Outside presenter mode they scroll, as usual.
 * @param {Element} page @param {(by: number) => void} step
 */
export function onClicker(page, step) {
  addEventListener("keydown", (event) => {
    const by = { PageUp: -1, PageDown: 1 }[event.key];
    if (!by || !presenting() || !isShown(page) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    step(by);
  });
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
setPresenting(Boolean(sessionStorage.getItem(STORAGE_KEY)));
