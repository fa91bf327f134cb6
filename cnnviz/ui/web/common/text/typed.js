// Numbers as people type them.

import { MAX_TYPED } from "../../generated/limits.js";

/** With ordinary digits, spaces, minus signs and fractions. @param {string} text */
export function plain(text) {
  /** @param {string} _ @param {string} whole @param {string} fraction */
  function mixed(_, whole, fraction) {
    const [top, bottom] = fraction.normalize("NFKC").split("⁄").map(Number);
    return `${Number(whole) * bottom + top}/${bottom}`;
  }
  return text
    .replace(/(\d*)([¼-¾⅐-⅞])/g, mixed)
    .replace(/[\s！-～]/g, (character) => character.normalize("NFKC")) // not all of it, or 2² would be 22
    .replace(/[−–—‐]/g, "-")
    .replaceAll("⁄", "/");
}

/**
 * Reads 0.5, −2, 1e-3, 1/9 and 0,5. Throws an Error that names the cause.
 * @param {string} typed @param {number} limit
 */
export function parseNumber(typed, limit = MAX_TYPED) {
  const text = plain(typed).trim();
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error(
      `“${typed}” could mean ${text.replace(",", "")} or ${text.replace(",", ".")}. Write one of those.`,
    );
  }
  const parts = text.split("/").map((part) =>
    part
      .trim()
      .replace(/^([+-])\s+/, "$1")
      .replace(",", "."),
  );
  if (parts.length > 2 || !parts.every((part) => /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(part))) {
    throw new Error(text ? `“${typed}” is not a number.` : "A number is missing.");
  }
  const [top, bottom = 1] = parts.map(Number);
  if (bottom === 0) throw new Error(`“${typed}” divides by zero.`);
  if (!(Math.abs(top / bottom) <= limit)) {
    const why = limit > 1e9 ? "far too large" : `outside the range from −${limit} to ${limit}`;
    throw new Error(`“${typed}” is ${why}.`);
  }
  return top / bottom;
}

/** A count has no decimal comma, so 1,000 and 1 000 are a thousand. @param {string} typed */
export const ungrouped = (typed) =>
  /^[1-9]\d{0,2}([, ']\d{3})+$/.test(plain(typed).trim()) ? plain(typed).replace(/\D/g, "") : typed;

/** @param {string} typed */
export function parseCount(typed) {
  const text = plain(typed).trim();
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    throw new Error(
      `“${typed}” could mean ${text.replace(".", "")} or ${Number(text)}. Write it without the dot.`,
    );
  }
  const value = parseNumber(ungrouped(typed), 2 ** 32);
  if (!Number.isInteger(value)) throw new Error(`“${typed}” is not a whole number.`);
  return value;
}
