// From values to colours. The ramps themselves are defined in figures/colours.py.

import { FULL } from "../../generated/limits.js";
import { clamp, range } from "../page/dom.js";

/** @import { Ramp } from "../../generated/replies.js" */

/** @typedef {Record<"light" | "dark", Record<Ramp, string[]>>} Ramps */

/** For each ramp, the RGBA bytes of every level from −FULL to FULL. @type {Record<string, Uint8ClampedArray>} */
const tables = {};

/** Whether white stands out more than black on a colour. @param {number[]} colour */
function isDark(colour) {
  const [red, green, blue] = colour.map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.179; // where white and black contrast equally
}

/** @param {string} hex */
const channels = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));

/** Follow Streamlit's theme, and return its name. @param {HTMLElement} root @param {Ramps} ramps @returns {keyof Ramps} */
export function adoptTheme(root, ramps) {
  const background = getComputedStyle(root).getPropertyValue("--st-background-color").trim();
  const theme = isDark(channels(background)) ? "dark" : "light";
  root.dataset.theme = theme;
  for (const [name, stops] of Object.entries(ramps[theme])) {
    root.style.setProperty(`--${name}-ramp`, `linear-gradient(to right, ${stops})`);
    const colours = stops.map(channels);
    const lowest = name === "ink" ? FULL : 0; // there is no negative ink
    const levels = range(2 * FULL + 1).flatMap((level) => {
      const at = (Math.max(level - lowest, 0) / (2 * FULL - lowest)) * (colours.length - 1);
      const [from, to] = [colours[Math.floor(at)], colours[Math.ceil(at)]];
      return [...from.map((value, i) => value + (to[i] - value) * (at % 1)), 255];
    });
    tables[name] = Uint8ClampedArray.from(levels);
  }
  return theme;
}

/** One 32-bit pixel for each level. @param {Ramp} ramp */
export const pixelsOf = (ramp) => new Uint32Array(tables[ramp].buffer);

/** @param {number} value @param {number} limit */
export const levelOf = (value, limit) => Math.round(FULL * clamp(value / limit, -1, 1));

/** The style for a number that sits on its own colour. @param {Ramp} ramp @param {number} level */
export function tint(ramp, level) {
  const colour = [...tables[ramp].subarray(4 * (level + FULL), 4 * (level + FULL) + 3)];
  return `background: rgb(${colour}); color: ${isDark(colour) ? "#fff" : "#000"}`;
}
