// Convolution: overlay, multiply, sum, and add the bias.

import { button, div, el, span } from "../dom.js";
import { fixed } from "../format.js";
import { heatmap } from "../heatmap.js";
import {
  decimals,
  equals,
  grid,
  indicesIn,
  inputTerm,
  ledger,
  part,
  shownSum,
  sign,
  swatch,
} from "./parts.js";

/** @import { Channel, Context, Convolution } from "./types.js" */

/** Each channel's window, kernel and partial sum, in small. @param {Convolution} working @param {Context} context @param {Channel} open @param {number} digits */
function channelList({ channels, reads }, { layer, sources: [source], openKernel }, open, digits) {
  const [[firstChannel, count], , [, columns]] = reads;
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
      span("amount", fixed(sum, digits)),
    );
    return row;
  });
  const after = channels[channels.length - 1].kernel + 1;
  const more =
    channels.length < count && button("Next", () => openKernel?.(after % count), { class: "plain link" });
  return part(span("", "Each input map's partial sum ", more), div("channels", ...rows));
}

/** @param {Convolution} working @param {Context} context */
export function convolution(working, context) {
  const { channels, reads, rest, bias, value } = working;
  const { layer, sources } = context;
  const open = channels.find(({ kernel }) => kernel === context.kernel) ?? channels[0];
  const [[firstChannel, count], rows, columns] = reads;
  const [across, map, limit] = [columns[1], firstChannel + open.kernel, layer.weightLimit * sources[0].limit];
  const digits = Math.max(decimals(context, limit), decimals(context, layer.limit));
  const places = indicesIn([[map, 1, 1], rows, columns]);
  const products = shownSum(open.products, digits);

  const window = part(
    sources[0].shape[0] > 1 ? `Window on map ${map + 1}` : "Window on the input",
    grid(
      across,
      open.inputs.map((input, i) => inputTerm(context, places[i], input)),
      "inputs",
    ),
  );
  const kernel = part(
    count > 1 ? "The filter's kernel for that map" : "Filter",
    grid(
      across,
      open.weights.map((weight) =>
        swatch(weight, decimals(context, layer.weightLimit), "weight", layer.weightLimit),
      ),
      "weights",
    ),
  );
  const lost = shownSum([open.sum], digits) - products;
  const partial = `: ${fixed(open.sum, digits)}${Number(lost.toFixed(digits)) ? ` (${fixed(lost, digits)} is rounding)` : ""}`;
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
          "partial sums",
          shownSum(
            channels.map(({ sum }) => sum),
            digits,
          ),
        ]
      : ["products", products],
  ];
  if (rest) terms.push([`${rest.count} other maps`, rest.sum]);
  return [
    window,
    sign("×"),
    kernel,
    sign(
      equals(
        [...open.inputs, ...open.weights, ...open.products],
        Math.min(digits, decimals(context, sources[0].limit), decimals(context, layer.weightLimit)),
      ),
    ),
    multiplied,
    count > 1 && channelList(working, context, open, digits),
    part("Sum", ledger(layer.hasBias ? [...terms, ["bias", bias]] : terms, ["output", value], digits)),
  ];
}
