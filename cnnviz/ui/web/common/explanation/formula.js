// A formula with the values in it, and for an activation the point on its curve.

import { div, el, span, svg } from "../page/dom.js";
import { counted, roundedSignificant, shapeText, significant } from "../text/format.js";
import {
  decimals,
  grid,
  indicesIn,
  inputTerm,
  isPadding,
  MOST_LISTED,
  part,
  placeOf,
  result,
  sign,
} from "./parts.js";
import { windowOf } from "./pooling.js";

/** @import { FormulaForm, LayerInfo } from "../../generated/replies.js" */
/** @import { Context } from "./types.js" */

const DIGITS = 4;
const MOST_ROOMY_LINES = 3;
const [WIDTH, HEIGHT] = [240, 124];

/** @param {number[][]} curve @param {number} x @param {number} y */
function graph([xs, ys], x, y) {
  const [reach, low, high] = [xs[xs.length - 1], Math.min(...ys, 0), Math.max(...ys, 1)];
  const dips = -low > high / 8;
  const across = (/** @type {number} */ value) => 10 + ((value + reach) / (2 * reach)) * (WIDTH - 20);
  const up = (/** @type {number} */ value) => HEIGHT - 18 - ((value - low) / (high - low)) * (HEIGHT - 26);
  /** @param {number} value @param {number} left @param {number} top @param {string} anchor */
  const tick = (value, left, top, anchor) =>
    svg("text", { x: left, y: top, "text-anchor": anchor }, significant(value, 2));
  return svg(
    "svg",
    {
      class: "curve",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": "The function's curve, with this cell on it",
    },
    svg("path", { class: "axis", d: `M10 ${up(0)}H${WIDTH - 10}M${across(0)} ${up(low)}V${up(high)}` }),
    ...[-reach, reach].map((end) => tick(end, across(end), up(0) + 15, "middle")),
    tick(high, across(0) - 5, up(high) + 4, "end"),
    // A shallow dip's label would look like a point on the x axis.
    tick(dips ? low : 0, across(0) + 5, up(dips ? low : 0) + 14, "start"),
    svg("polyline", { points: xs.flatMap((value, i) => [across(value), up(ys[i])]) }),
    svg("path", { class: "guide", d: `M${across(x)} ${up(0)}V${up(y)}H${across(0)}` }),
    svg("circle", { cx: across(x), cy: up(y), r: 5 }),
  );
}

/** A value that the formula names, and the cell that it comes from. @param {Context} context @param {string} name @param {number} value @param {LayerInfo} source @param {number[]} index */
const namedInput = (context, name, value, source, index) =>
  div(
    "line roomy",
    el("i", {}, name),
    "=",
    inputTerm(context, index, value, decimals(context, source.limit, 1), source),
    span("from", isPadding(source, index) ? "the border" : `${source.label}, ${placeOf(source, index)}`),
  );

/** Several cells of one input. Either the formula names them all, or it is about the one at its own place. @param {FormulaForm} explanation @param {Context} context */
function neighbourhood(explanation, context) {
  const {
    inputs,
    names,
    given,
    index,
    reads: [region],
  } = explanation;
  const [source] = context.sources;
  if (!inputs || inputs.length > MOST_LISTED) {
    const size = region.map(([, count]) => count);
    const count = counted(size.reduce((product, length) => product * length));
    return part(
      "It comes from",
      namedInput(context, "x", given.x, source, index),
      el(
        "p",
        { class: "muted" },
        `It is one of the ${count} cells read${size.length > 1 ? ` (${shapeText(size)})` : ""}.`,
      ),
    );
  }
  const digits = decimals(context, source.limit, 1);
  if (names.includes("x"))
    return part("The cells that it reads", windowOf(explanation, context, digits, [names.indexOf("x")]));
  const cells = indicesIn(region).map((place, i) =>
    div("line", el("i", {}, names[i]), inputTerm(context, place, inputs[i], digits)),
  );
  return part("The cells that it reads", div("roomy", grid(region[2][1], cells, "named")));
}

/** What the cell reads: nothing, one value from each input, or a neighbourhood. @param {FormulaForm} explanation @param {Context} context */
function reading(explanation, context) {
  const { inputs, names, reads } = explanation;
  if (reads.length === 0) return part("It reads nothing", el("p", {}, "No stamp lands on this cell."));
  if (reads[0].some(([, count]) => count > 1)) return neighbourhood(explanation, context);
  const places = reads.map((region) => region.map(([start]) => start));
  const rows = context.sources.map((source, i) =>
    namedInput(context, names[i], inputs?.[i] ?? 0, source, places[i]),
  );
  const [index] = places;
  const [, height, width] = context.sources[0].shape;
  const counting =
    explanation.index.length < index.length &&
    `cell ${index[0]} × ${height * width} + ${index[1]} × ${width} + ${index[2] + 1} = ${explanation.index[0] + 1}`;
  const why = counting && `After ${index[0]} whole maps and ${index[1]} whole rows, this is ${counting}.`;
  return part("It comes from", ...rows, why && el("p", { class: "muted" }, why));
}

/** @param {FormulaForm} explanation @param {Context} context */
export function formula(explanation, context) {
  const { given, lines, curve, value } = explanation;
  const values = { ...given };
  const rows = lines.map((line) => {
    const used = [line.value];
    const symbols = line.formula.split(/[{}]/).map((text, i) => (i % 2 ? el("i", {}, text) : text));
    const filled = line.formula.replace(/\{(.+?)\}/g, (_, name, at) => {
      used.push(values[name]);
      const text = significant(values[name], DIGITS);
      return values[name] < 0 && /[−+×÷^] ?$/.test(line.formula.slice(0, at)) ? `(${text})` : text;
    });
    values[line.name] = line.value;
    const relation = used.every((number) => roundedSignificant(number, DIGITS) === number) ? "=" : "≈";
    const shown = significant(line.value, DIGITS);
    const answer = line === lines.at(-1) ? result(shown) : span("", shown);
    const steps = [
      span("", "= ", ...symbols),
      filled !== shown && span("", `${relation} ${filled}`),
      span("", `${relation} `, answer),
    ];
    return div(lines.length > 1 ? "line equation" : "line equation alone", el("i", {}, line.name), ...steps);
  });
  return [
    reading(explanation, context),
    sign("→"),
    curve && part("Find it on the curve", graph(curve, given.x, value)),
    curve && sign("→"),
    part("The formula", ...(rows.length > MOST_ROOMY_LINES ? [div("long", ...rows)] : rows)),
  ];
}
