// Presenter mode: everything larger, in high contrast, and stepped by a clicker's keys.

import { el, isShown } from "./dom.js";

const STORAGE_KEY = "cnnviz-presenting";
const SMALLEST = [1066, 600]; // what the pages need, before they are enlarged
const blank = el("div", { style: "position: fixed; z-index: 9999999; inset: 0; background: #000" });
blank.onclick = () => blank.remove();

export const presenting = () => document.documentElement.hasAttribute("data-presenting");

/** How many of the screen's pixels one of the page's is. */
export const zoom = () =>
  presenting() ? Math.max(Math.min(innerWidth / SMALLEST[0], innerHeight / SMALLEST[1]), 1) : 1;

const fit = () => document.documentElement.style.setProperty("--zoom", String(zoom()));

/** @param {boolean} on */
export function setPresenting(on) {
  document.documentElement.toggleAttribute("data-presenting", on);
  sessionStorage.setItem(STORAGE_KEY, on ? "yes" : "");
  fit();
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

addEventListener("resize", fit);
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
