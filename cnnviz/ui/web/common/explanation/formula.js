// A formula with the values in it, and for an activation the point on its curve.

import { div, el, span, svg } from "../page/dom.js";
import { roundedSignificant, significant } from "../text/format.js";
import { decimals, indicesIn, inputTerm, isPadding, part, placeOf, result, sign } from "./parts.js";
import { windowOf } from "./pooling.js";

/** @import { FormulaForm } from "../../generated/replies.js" */
/** @import { Context } from "./types.js" */

const DIGITS = 4;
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

/** What the cell reads: one value from each input, or a neighbourhood. @param {FormulaForm} explanation @param {Context} context */
function reading(explanation, context) {
  const { inputs, reads, given } = explanation;
  const digits = decimals(context, context.sources[0].limit, 1);
  if (reads.some(([, count]) => count > 1))
    return part(
      "The cells that it reads",
      windowOf(explanation, context, digits, [Math.floor((inputs?.length ?? 0) / 2)]),
    );
  const [index] = indicesIn(reads);
  const names = context.sources.length > 1 ? Object.keys(given) : ["x"];
  const rows = context.sources.map((source, i) =>
    div(
      "line roomy",
      el("i", {}, names[i]),
      "=",
      inputTerm(context, index, inputs?.[i] ?? 0, digits, source),
      span("from", isPadding(source, index) ? "the border" : `${source.label}, ${placeOf(source, index)}`),
    ),
  );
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
    part("The formula", ...rows),
  ];
}
