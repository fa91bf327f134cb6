// Making a view ready to be measured, and putting it back before the browser paints again.

import { el } from "../common/page/dom.js";

/** It holds only the maps that are on screen, so it stays scrolled as it is. */
const AS_SEEN = ".network.deep";
const TABS = ".segmented";
const NEAR_THE_EDGE = 64;

/** @param {Element} view */
const elementsOf = (view) => [view, ...view.querySelectorAll("*")].filter((x) => x instanceof HTMLElement);

/** Returns a function that scrolls a view, and the page around it, back to here. @param {Element} view */
export function rememberScrolling(view) {
  const elements = elementsOf(view);
  for (let outer = view.parentElement; outer; outer = outer.parentElement) elements.push(outer);
  const places = elements.map((element) => ({ element, left: element.scrollLeft, top: element.scrollTop }));
  return () => {
    for (const { element, left, top } of places)
      if (element.scrollLeft !== left || element.scrollTop !== top)
        element.scrollTo({ left, top, behavior: "instant" });
  };
}

/** Returns a function that undoes it. @param {HTMLElement} element @param {Partial<CSSStyleDeclaration>} changes */
export function restyle(element, changes) {
  const before = element.style.cssText;
  Object.assign(element.style, changes);
  return () => {
    element.style.cssText = before;
  };
}

/** A real element like `::before` or `::after`, which cannot be measured. @param {HTMLElement} element @param {"before" | "after"} side */
function standIn(element, side) {
  const style = getComputedStyle(element, `::${side}`);
  const [, quoted, attribute] = style.content.match(/^(?:"(.*)"|attr\((.+)\))$/s) ?? [];
  if (quoted === undefined && !attribute) return [];
  const words = attribute ? element.getAttribute(attribute) : quoted.replace(/\\(["\\])/g, "$1");
  const copy = el("span", {}, words);
  for (const name of style)
    if (name !== "content") copy.style.setProperty(name, style.getPropertyValue(name));
  return [{ element, side, copy }];
}

/** @param {HTMLElement} view */
function replacePseudoElements(view) {
  const standIns = elementsOf(view).flatMap((x) => [...standIn(x, "before"), ...standIn(x, "after")]);
  const rule = el("style", {}, ".stood-in::before, .stood-in::after { content: none !important }");
  document.head.append(rule);
  for (const { element, side, copy } of standIns) {
    element.classList.add("stood-in");
    element[side === "before" ? "prepend" : "append"](copy);
  }
  return () => {
    rule.remove();
    for (const { element, copy } of standIns) {
      element.classList.remove("stood-in");
      copy.remove();
    }
  };
}

/**
 * What floats over the page takes its own place in it, and what is scrolled out of sight is unrolled.
 * @param {HTMLElement} view
 * @returns {{widened: Element[], undo: () => void}} `widened` are the elements that run on past the right edge.
 */
export function stage(view) {
  for (const animation of view.getAnimations({ subtree: true }))
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
  const undos = [rememberScrolling(view)];
  const styled = elementsOf(view)
    .filter((element) => !element.closest(AS_SEEN))
    .map((element) => ({ element, style: getComputedStyle(element) }));
  const scrolls = (/** @type {string} */ overflow) => /auto|scroll/.test(overflow);

  for (const { element, style } of styled) {
    // The scroll bar keeps its room, or the content would be laid out afresh.
    if (scrolls(style.overflowY) && element.scrollHeight > element.clientHeight + 1)
      undos.push(restyle(element, { overflowY: "scroll" }));
  }
  for (const { element, style } of styled) {
    if (style.position === "sticky") undos.push(restyle(element, { position: "relative", inset: "auto" }));
    if (style.maxHeight !== "none" && (element === view || scrolls(style.overflowY)))
      undos.push(restyle(element, { maxHeight: "none" }));
  }
  // Anywhere but at the edge, a wide row would run over its neighbour.
  const edge = view.getBoundingClientRect().right - NEAR_THE_EDGE;
  const widened = styled
    .filter(({ element, style }) => scrolls(style.overflowX) && element.scrollWidth > element.clientWidth + 1)
    .map(({ element }) => element)
    .filter((element) => element.getBoundingClientRect().right > edge && !element.matches(TABS));
  for (const element of widened) element.scrollLeft = 0;
  undos.push(replacePseudoElements(view));
  return {
    widened,
    undo() {
      for (const undo of undos.reverse()) undo();
    },
  };
}
