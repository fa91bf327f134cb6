// Convolution: overlay, multiply, sum, and add the bias.

import { heatmap } from "../figures/heatmap.js";
import { regionOf, windowMarks } from "../figures/marks.js";
import { button, div, el, span } from "../page/dom.js";
import { counted } from "../text/format.js";
import { equals, exactSum, shown, shownSum, whole, written } from "./notation.js";
import {
  biasTerm,
  decimals,
  digitsFor,
  grid,
  indicesIn,
  inputTerm,
  ledger,
  MOST_LISTED,
  part,
  sign,
  swatch,
} from "./parts.js";
import { weightDecimals } from "./weights.js";

/** @import { Channel, ConvolutionForm } from "../../generated/replies.js" */
/** @import { Digits } from "./notation.js" */
/** @import { Context } from "./types.js" */

/** Each channel's window, kernel and partial sum, in small. @param {ConvolutionForm} explanation @param {Context} context @param {Channel} open @param {Digits} digits */
function channelList({ channels, reads, page }, { layer, sources: [source], openKernel }, open, digits) {
  const [[firstChannel, count], , [, columns]] = reads[0];
  const rows = channels.map(({ kernel, inputs, weights, sum }) => {
    const name = firstChannel + kernel + 1;
    const attributes = {
      class: "plain channel",
      "aria-pressed": String(kernel === open.kernel),
      "aria-label": `Input map ${name}`,
    };
    const row = button(span("muted", String(name)), () => openKernel?.(kernel), attributes);
    row.append(
      div("tile", heatmap(inputs, columns, "activation", source.limit)),
      div("tile", heatmap(weights, columns, "weight", layer.weightLimit)),
      span("amount", written(sum, digits)),
    );
    return row;
  });
  const list = el(
    "div",
    { class: "channels", style: `--figures: ${String(firstChannel + count).length}` },
    ...rows,
  );
  if (!page) return part("Each input map's partial sum", list);
  /** @param {string} label @param {number} kernel @param {string} arrow */
  const turn = (label, kernel, arrow) =>
    openKernel &&
    button(arrow, () => openKernel(kernel), { class: "plain turn", "aria-label": label, title: label });
  const title = page.first
    ? `By size, sums ${page.first + 1} to ${page.first + channels.length} of ${counted(count)}`
    : `The ${channels.length} largest of ${counted(count)} partial sums`;
  return part(
    span(
      "",
      span("page-title", title),
      turn("Larger partial sums", page.previous, "‹"),
      turn("Smaller partial sums", page.next, "›"),
    ),
    list,
  );
}

/** The input map whose window is shown. @param {ConvolutionForm} explanation @param {number | null} chosen */
export const openChannel = ({ channels }, chosen) =>
  channels.find(({ kernel }) => kernel === chosen) ?? channels[0];

/** A transposed convolution's whole kernel. Only some of its cells land on any one output. @param {number[]} kernel @param {number[]} taps @param {Context} context */
function stamp(kernel, taps, context) {
  const { filterShape, weightLimit } = context.layer;
  const [, rows, columns] = filterShape ?? [];
  const title = taps.length > 1 ? "The kernel's cells that land here" : "The kernel's cell that lands here";
  if (kernel.length > MOST_LISTED) {
    const marks = taps.flatMap((tap) =>
      windowMarks(regionOf([Math.floor(tap / columns), tap % columns]), [rows, columns]),
    );
    return part(title, div("tile map", heatmap(kernel, columns, "weight", weightLimit), ...marks));
  }
  const digits = weightDecimals(kernel, decimals(context, weightLimit));
  const cells = kernel.map((weight, i) => {
    if (!taps.includes(i)) return span("number unused", written(weight, digits[i]));
    const cell = swatch(weight, digits[i], "weight", weightLimit);
    cell.classList.add("chosen");
    return cell;
  });
  return part(title, grid(columns, cells, "kernel"));
}

/** @param {ConvolutionForm} explanation @param {Context} context */
export function convolution(explanation, context) {
  const { channels, reads, taps, rest, bias, value } = explanation;
  const { layer, sources } = context;
  const open = openChannel(explanation, context.kernel);
  const [[firstChannel, count], rows, columns] = reads[0];
  const [across, map, limit] = [columns[1], firstChannel + open.kernel, layer.weightLimit * sources[0].limit];
  const digits = context.digits ?? Math.max(digitsFor(limit), digitsFor(layer.limit));
  const places = indicesIn([[map, 1, 1], rows, columns]);
  const weightDigits = weightDecimals(open.weights, decimals(context, layer.weightLimit));
  const [sumDigits] = weightDecimals([bias], digits);
  const products = shownSum(open.products, digits);

  const window = part(
    `${taps ? "From" : "Window on"} ${sources[0].shape[0] > 1 ? `map ${map + 1}` : "the input"}`,
    grid(
      across,
      open.inputs.map((input, i) => inputTerm(context, places[i], input)),
      "inputs",
    ),
  );
  const kernel = part(
    taps ? "Weights" : count > 1 ? "The filter's kernel for that map" : "Filter",
    grid(
      across,
      open.weights.map((weight, i) => swatch(weight, weightDigits[i], "weight", layer.weightLimit)),
      "weights",
    ),
  );
  const lost = exactSum([shown(open.sum, digits), -products]);
  const partial = `: ${written(open.sum, digits)}${lost ? ` (${whole(lost, digits)} is rounding)` : ""}`;
  const multiplied = part(
    el("span", {}, "Products", count > 1 && partial),
    grid(
      across,
      open.products.map((product) => swatch(product, digits, "activation", limit)),
      "products",
    ),
  );

  /** @type {[string, number][]} */
  const terms = [
    count > 1
      ? [
          rest ? `these ${channels.length} maps` : "partial sums",
          shownSum(
            channels.map(({ sum }) => sum),
            digits,
          ),
        ]
      : ["products", products],
  ];
  if (rest) terms.push([`the other ${counted(rest.count)}`, shown(rest.sum, sumDigits)]);
  if (layer.hasBias) terms.push(biasTerm(bias, sumDigits));
  const relation =
    context.digits === undefined
      ? equals(
          [...open.inputs, ...open.weights, ...open.products],
          Math.min(Number(digits), digitsFor(sources[0].limit), digitsFor(layer.weightLimit)),
        )
      : equals(open.products, digits);
  return [
    taps && open.whole && stamp(open.whole, taps, context),
    window,
    sign("×"),
    kernel,
    sign(relation),
    multiplied,
    count > 1 && channelList(explanation, context, open, digits),
    part("Sum", ledger(terms, ["output", value], sumDigits)),
  ];
}
