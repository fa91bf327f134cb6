// Labelled boxes and menus.

import { el, span } from "../page/dom.js";
import { parseCount, parseNumber } from "../text/typed.js";

/** @typedef {[value: string, caption: string]} Option */

const LARGEST = 1e12; // whoever takes the number knows its real range

/** A box is read when a click takes the focus from it. That click must not go ahead with the old number. */
function cancelPendingClick() {
  const pending = new AbortController();
  const how = { capture: true, signal: pending.signal };
  /** @param {Event} event */
  function cancel(event) {
    event.preventDefault();
    event.stopPropagation();
    pending.abort();
  }
  addEventListener("click", cancel, how);
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => pending.abort(), how);
}

/**
 * An empty box gives null. A `value` that is a string is text that was refused, shown to be corrected.
 * @param {string} label @param {number | string | null} value @param {(value: number | null) => void} set
 * @param {{complain: (error: Error, typed: string) => void, whole?: boolean, placeholder?: string, name?: string}} how
 */
export function numberField(label, value, set, { complain, whole = false, placeholder, name = label }) {
  /** @param {{target: HTMLInputElement}} event */
  function onchange({ target }) {
    const typed = target.value;
    target.value = target.defaultValue;
    try {
      set(!typed.trim() ? null : whole ? parseCount(typed) : parseNumber(typed, LARGEST));
    } catch (error) {
      cancelPendingClick();
      complain(new Error(`${name}: ${/** @type {Error} */ (error).message}`), typed);
    }
  }
  const attributes = {
    type: "text",
    class: "amount",
    // An iPhone's number pads have no minus sign, e or slash, so they suit only a count.
    inputmode: whole && "numeric",
    autocomplete: "off",
    "aria-invalid": typeof value === "string" && "true",
    placeholder,
  };
  const box = el("input", { ...attributes, value: value ?? "", "aria-label": name, onchange });
  return el("label", { class: "field" }, span("", label), box);
}

/**
 * @param {string} label @param {string} value @param {(value: string) => void} set
 * @param {Option[] | Record<string, Option[]>} options The second form groups them.
 */
export function menu(label, value, set, options) {
  const listed = (/** @type {Option[]} */ some) =>
    some.map(([key, caption]) => el("option", { value: key, selected: key === value }, caption));
  const items = Array.isArray(options)
    ? listed(options)
    : Object.entries(options).map(
        ([name, some]) => some.length > 0 && el("optgroup", { label: name }, ...listed(some)),
      );
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => set(target.value);
  return el("select", { "aria-label": label, onchange }, ...items);
}

/** @param {Parameters<typeof menu>} given */
export const menuField = (...given) => el("label", { class: "field" }, span("", given[0]), menu(...given));
