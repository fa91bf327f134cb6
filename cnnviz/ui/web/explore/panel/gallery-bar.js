// The gallery's controls: which layer, and which of its channels.

import { button, div, el, fill, range, span, write } from "../../common/page/dom.js";
import { counted } from "../../common/text/format.js";
import { layerOf, state } from "../state.js";
import { nameOf, unitOf } from "./gallery-cards.js";
import { closeFeature, gallery, go, openFeature, stagesOf } from "./gallery-state.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */

/** @typedef {{first: number, size: number, total: number}} Page */

/** A button that stays in the tab order when it has nowhere to go, so that the keyboard keeps its place. @param {string} sign @param {string} label */
function arrow(sign, label) {
  /** @type {(() => void) | undefined} */
  let action;
  const element = button(sign, () => action?.(), {
    class: "arrow",
    "aria-label": label,
    title: label,
  });
  return {
    element,
    /** @param {(() => void) | false} next */
    leads(next) {
      action = next || undefined;
      element.setAttribute("aria-disabled", String(!next));
    },
  };
}

/** @param {string | null} layer */
const showLayer = (layer) => go({ layer, index: 0, open: false, cameFrom: null });

/** @param {NetworkInfo} network */
function layerOptions(network) {
  const stages = stagesOf(network);
  const others = network.layers.filter(
    ({ name, filterShape }) =>
      (filterShape || name === gallery.layer) && !stages.some(({ layer }) => layer === name),
  );
  const option = (/** @type {string} */ value, /** @type {string} */ label) => el("option", { value }, label);
  return [
    option("", "From first to last"),
    ...stages.map(({ layer, label }) => option(layer, label)),
    others.length > 0 &&
      el("optgroup", { label: "Single layers" }, ...others.map(({ name, label }) => option(name, label))),
  ];
}

export function galleryBar() {
  const layers = el("select", {
    "aria-label": "Gallery of",
    onchange: () => showLayer(layers.value || null),
  });
  const channels = el("select", {
    "aria-label": "Channel to open",
    onchange: () => gallery.layer && openFeature(gallery.layer, Number(channels.value)),
  });
  const [earlier, deeper] = [arrow("‹", "Earlier layer"), arrow("›", "Deeper layer")];
  const [previous, next] = [arrow("‹", "Previous channels"), arrow("›", "Next channels")];
  const back = button("Back to the gallery", closeFeature);
  const element = div(
    "row gallery-bar",
    div("row", earlier.element, layers, deeper.element),
    div("row", previous.element, channels, next.element),
    back,
  );
  const count = span("count");
  channels.after(count);

  /** @param {Page} page */
  function show({ first, size, total }) {
    const { network } = state;
    if (!network) return;
    const { layer, index, open } = gallery;
    fill(layers, ...layerOptions(network));
    layers.value = layer ?? "";

    const depth = (/** @type {string | null} */ name) => network.layers.findIndex((x) => x.name === name);
    const stages = stagesOf(network).map((stage) => stage.layer);
    const after = stages.find((name) => depth(name) > depth(layer));
    earlier.leads(
      layer !== null && (() => showLayer(stages.findLast((x) => depth(x) < depth(layer)) ?? null)),
    );
    deeper.leads(after !== undefined && (() => showLayer(after)));

    const turn = (/** @type {number} */ to) => () =>
      layer && open ? openFeature(layer, to) : go({ index: to });
    previous.leads(first > 0 && turn(first - size));
    next.leads(first + size < total && turn(first + size));
    const last = Math.min(first + size, total);
    const numbers = last > first + 1 ? `${counted(first + 1)}–${counted(last)}` : counted(last);
    write(
      count,
      layer ? `${numbers} of ${counted(total)}` : `Channel${last > first + 1 ? "s" : ""} ${numbers} of each`,
    );
    [count.hidden, channels.hidden, back.hidden] = [open, !layer, !open];
    if (!layer) return;
    // Among 1,000 classes, one is found by typing the start of its name.
    const names = range(layerOf(network, layer).shape[0]).map((i) => nameOf(network, { layer, index: i }));
    const none = el(
      "option",
      { value: "", disabled: true },
      `Open a ${unitOf(network, layer).toLowerCase()}…`,
    );
    fill(channels, none, ...names.map((name, value) => el("option", { value }, name)));
    channels.value = open ? String(index) : "";
  }
  return { element, show, back };
}
