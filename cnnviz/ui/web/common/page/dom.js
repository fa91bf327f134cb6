// Building elements. Strings always become text, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, any>} attributes A function is a listener; false and null are left out.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, any>} attributes @param {Child[]} children
 */
export const el = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, any>} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} className @param {Child[]} children */
export const div = (className, ...children) => el("div", { class: className }, ...children);

/** @param {string} className @param {Child[]} children */
export const span = (className, ...children) => el("span", { class: className }, ...children);

/** @param {Child} label @param {(event: MouseEvent) => void} onclick @param {Record<string, any>} attributes */
export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, label);

/** Replace an element's children. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/** For every frame's text: setting the same words again would still cost a layout. @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Likewise. @param {Element} element @param {string} name @param {string} value */
export function set(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

/**
 * Hear of each move of the pointer as early as the browser allows, and perhaps twice.
 * The raw event does not wait for the next frame, but not every browser has it.
 * In an iframe, Chromium measures it from the outer page's corner, so there it is of no use.
 * @param {HTMLElement} element @param {(event: PointerEvent) => void} listener
 */
export function onPointerMove(element, listener) {
  for (const type of window === top ? ["pointerrawupdate", "pointermove"] : ["pointermove"])
    element.addEventListener(type, /** @type {EventListener} */ (listener));
}

/** The pointer's place in an element, and the element's size. @param {Element} element @param {MouseEvent} event */
export function pointerIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top, width, height };
}

const REM = 14; // pixels, outside presenter mode

/** A CSS length that is this many pixels, and grows with the type in presenter mode. @param {number} pixels */
export const rem = (pixels) => `${pixels / REM}rem`;

/** How many times larger than usual the type is. */
export const typeScale = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / REM;

/** Whether an element is in the page and displayed. @param {Element} element */
export const isShown = (element) => element.getClientRects().length > 0;

/** 0, 1, … up to but not including `count`. @param {number} count */
export const range = (count) => Array.from({ length: count }, (_, i) => i);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * A row of buttons of which one is chosen.
 * @template {string} Key
 * @param {string} label @param {Record<Key, string>} options @param {(key: Key) => void} choose
 */
export function segmented(label, options, choose) {
  const keys = /** @type {Key[]} */ (Object.keys(options));
  const buttons = keys.map((key) => button(options[key], () => choose(key), { "data-option": key }));
  return {
    element: el("div", { class: "segmented", role: "group", "aria-label": label }, ...buttons),
    /** @param {Key} chosen */
    show(chosen) {
      for (const [i, key] of keys.entries()) buttons[i].ariaPressed = String(key === chosen);
    },
  };
}
