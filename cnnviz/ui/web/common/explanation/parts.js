// The pieces that every form of explanation is made of.

import { levelOf, tint } from "../figures/colour.js";
import { button, div, el, range, span } from "../page/dom.js";
import { exactSum, operand, shown, whole, written } from "./notation.js";

/** @import { LayerInfo, Ramp } from "../../generated/replies.js" */
/** @import { Child } from "../page/dom.js" */
/** @import { Digits } from "./notation.js" */
/** @import { Context } from "./types.js" */

/** More values than this are shown as a picture, or not at all. */
export const MOST_LISTED = 49;

/** How many decimals suit values of about this size. @param {number} limit */
export const digitsFor = (limit) =>
  limit >= 20 ? 1 : Math.min(Math.max(Math.ceil(1.7 - Math.log10(limit)), 2), 6);

/** @param {Context} context @param {number} limit @param {number} more Decimals to add where there is room. */
export const decimals = (context, limit, more = 0) => context.digits ?? digitsFor(limit) + more;

/** One numbered step of the explanation. @param {Child} title @param {Child[]} children */
export const part = (title, ...children) =>
  el("section", { class: "part" }, el("h3", {}, title), div("content", ...children));

/** @param {string} symbol */
export const sign = (symbol) => div("sign", symbol);

/** @param {number} columns @param {Child[]} cells @param {string} name */
export const grid = (columns, cells, name) =>
  el("div", { class: "numbers", style: `--columns: ${columns}`, "data-numbers": name }, ...cells);

/** A number on its colour. @param {number} value @param {Digits} digits @param {Ramp} ramp @param {number} limit */
export function swatch(value, digits, ramp, limit) {
  const text = ramp === "weight" ? operand(value, digits) : written(value, digits);
  return el("span", { class: "number", style: tint(ramp, levelOf(value, limit)) }, text);
}

/** Every index in a region, in reading order. @param {number[][]} region @returns {number[][]} */
export const indicesIn = (region) =>
  region.reduce(
    (heads, [start, count, step]) =>
      heads.flatMap((head) => range(count).map((i) => [...head, start + i * step])),
    /** @type {number[][]} */ ([[]]),
  );

/** As people count, from 1. @param {LayerInfo} layer @param {number[]} index @param {string[]} classes */
export function placeOf(layer, index, classes = []) {
  const [first, row, column] = index.map((i) => i + 1);
  const noun = layer.unit ?? (index.length === 1 ? "cell" : layer.name === "input" ? "channel" : "map");
  const which = classes.length ? `class ${classes[index[0]]}` : `${noun} ${first}`;
  if (index.length === 1) return which;
  return `${layer.shape[0] > 1 ? `${which} · ` : ""}row ${row}, column ${column}`;
}

/** @param {LayerInfo} source @param {number[]} index */
export const isPadding = (source, index) => index.some((i, axis) => i < 0 || i >= source.shape[axis]);

/** @param {boolean} ignored */
export const paddingTerm = (ignored) =>
  el(
    "span",
    { class: "number padding", title: ignored ? "Padding, left out" : "Padding, which counts as 0" },
    ignored ? "pad" : "0",
  );

/**
 * A value that the cell reads. Clicking it goes to the cell that made it.
 * @param {Context} context @param {number[]} index @param {number} value @param {Digits} [digits] @param {LayerInfo} source
 */
export function inputTerm(context, index, value, digits = undefined, source = context.sources[0]) {
  if (isPadding(source, index)) return paddingTerm(context.layer.ignoresPadding);
  const { follow } = context;
  const [text, style] = [
    operand(value, digits ?? decimals(context, source.limit)),
    context.styleOf(source, value, index[0]),
  ];
  if (!follow) return el("span", { class: "number", style }, text);
  return button(text, () => follow(source, index), {
    class: "plain number",
    style,
    title: `${value}. Go to ${source.label}, ${placeOf(source, index)}`,
  });
}

/**
 * A column that adds up exactly as shown. What rounding has lost gets a line of its own.
 * @param {[string, number][]} terms Each as it is shown. @param {[string, number]} total @param {Digits} digits
 */
export function ledger(terms, [name, total], digits) {
  const lost = exactSum([shown(total, digits), ...terms.map(([, value]) => -value)]);
  /** @param {string} className @param {string} label @param {number} value */
  const line = (className, label, value) =>
    div(className, span("", label), span("amount", whole(value, digits)));
  return div(
    "ledger",
    ...terms.map(([label, value]) => line("", label, value)),
    lost !== 0 && line("muted rounding", "rounding", lost),
    line("total", name, shown(total, digits)),
  );
}

/** The bias's line in a ledger. One such as 1/3 is named beside its decimals. @param {number} bias @param {Digits} digits @returns {[string, number]} */
export function biasTerm(bias, digits) {
  const typed = operand(bias, digits);
  return [typed === written(bias, digits) ? "bias" : `bias ${typed}`, shown(bias, digits)];
}

/** The cell's own value, large. @param {string} text */
export const result = (text) => span("result", text);
