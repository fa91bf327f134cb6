// The tab for moving the input about, to see which layers notice.

import { div, el, fill, span } from "../../common/page/dom.js";
import { fixed } from "../../common/text/format.js";
import { isFolded } from "../network/blocks.js";
import { layerOf, state, UNDISTORTED, update, watch } from "../state.js";

/** @param {keyof typeof UNDISTORTED} key @param {string} label @param {number[]} range Least, most and step. @param {(value: number) => string} text */
function slider(key, label, [min, max, step], text) {
  const oninput = () => update({ distortion: { ...state.distortion, [key]: input.valueAsNumber } });
  const [input, value] = [
    el("input", { type: "range", min, max, step, oninput, "aria-label": label }),
    span("amount"),
  ];
  watch(["distortion"], () => {
    input.valueAsNumber = state.distortion[key];
    value.textContent = text(state.distortion[key]);
  });
  return el("label", {}, span("", label), input, value);
}

export function distort() {
  const pixels = (/** @type {number} */ value) => `${fixed(value, 0)} px`;
  const shifts = [
    slider("right", "Shift right", [-14, 14, 1], pixels),
    slider("down", "Shift down", [-14, 14, 1], pixels),
  ];
  const sliders = div(
    "sliders",
    ...shifts,
    slider("turn", "Rotate", [-180, 180, 1], (value) => `${fixed(value, 0)}°`),
    slider("scale", "Scale", [0.3, 2, 0.05], (value) => `${fixed(value, 2)}×`),
    slider("noise", "Noise", [0, 1, 0.02], (value) => fixed(value, 2)),
  );
  const bars = el("div", { class: "bars", "data-testid": "changes" });

  watch(["network"], () => {
    const [, height = 0, width = 0] = state.network?.input.shape ?? [];
    for (const [i, length] of [width, height].entries()) {
      if (length)
        Object.assign(shifts[i].querySelector("input") ?? {}, { min: -(length >> 1), max: length >> 1 });
    }
  });
  watch(["changes"], () => {
    const { network, changes } = state;
    if (!network || !changes) return fill(bars);
    const shown = isFolded()
      ? network.blocks.map(({ output, label }) => ({ name: output, label }))
      : network.layers;
    fill(
      bars,
      ...[layerOf(network, "input"), ...shown].map(({ name, label }) => {
        const bar = el(
          "div",
          { class: "bar", style: `height: ${100 * changes[name]}%` },
          span("", fixed(changes[name], 2)),
        );
        return div("", div("track", bar), span("muted", label));
      }),
    );
  });
  const formula = "The distance between before and after, divided by the sum of their lengths";
  return div(
    "explanation spread",
    div("", el("h3", {}, "Change what the network sees"), sliders),
    div(
      "grow",
      el(
        "h3",
        { title: formula },
        "How much each layer changed, from 0 (not at all) to 1. A map that only moves counts as changed.",
      ),
      bars,
    ),
  );
}
