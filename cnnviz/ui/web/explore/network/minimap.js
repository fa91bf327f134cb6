// A strip with a bar for each layer of a network too deep for the screen. Drag along it to move.

import { div, el, span } from "../../common/page/dom.js";
import { headingOf } from "./layout.js";

/** @import { LayerInfo } from "../../generated/replies.js" */

export const MINIMAP_HEIGHT = 30; // pixels, as in network.css

/** @param {LayerInfo[]} layers @param {Map<string, HTMLElement>} bodies Each layer's column, by name. @param {HTMLElement} scroller */
export function minimap(layers, bodies, scroller) {
  const sideOf = (/** @type {LayerInfo} */ { shape }) => Math.log2(1 + (shape[1] ?? 0));
  const largest = Math.max(...layers.map(sideOf));
  const bars = layers.map((layer) => {
    return el("div", {
      class: layer.output ? "output" : layer.unit ? "learns" : "",
      style: `--height: ${25 + (75 * sideOf(layer)) / largest}%`,
    });
  });
  const goTo = (/** @type {string} */ name) =>
    bodies.get(name)?.scrollIntoView({ block: "nearest", inline: "center" });
  const words = span("muted");
  const slider = el("input", {
    type: "range",
    min: 0,
    max: layers.length - 1,
    value: 0,
    "aria-label": "Go to a layer",
  });
  slider.oninput = () => {
    const { name, label } = layers[slider.valueAsNumber];
    slider.ariaValueText = label;
    goTo(name);
  };
  const outputs = layers.filter(({ output }) => output);
  const outputMenu = el(
    "select",
    { "aria-label": "Go to an output" },
    el("option", { value: "", hidden: true }, `${outputs.length} outputs`),
    ...outputs.map((layer) => el("option", { value: layer.name }, headingOf(layer))),
  );
  outputMenu.onchange = () => {
    goTo(outputMenu.value);
    outputMenu.value = "";
  };

  const columns = layers.map(({ name }) => bodies.get(name));
  // On a wide screen the answer stays in view, and hides the layers that scroll under it.
  const last = scroller.querySelector(".column:last-of-type");
  const answer = last && getComputedStyle(last).position === "sticky" ? last : null;
  const uncovered = answer ? { root: scroller, rootMargin: `0px -${answer.clientWidth}px 0px 0px` } : {};
  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries)
      bars[columns.indexOf(/** @type {HTMLElement} */ (target))].classList.toggle(
        "seen-now",
        isIntersecting || Boolean(answer?.contains(target)),
      );
    const seen = bars.flatMap((bar, i) => (bar.classList.contains("seen-now") ? i + 1 : []));
    if (seen.at(-1) === bars.length && seen.at(-2) !== bars.length - 1) seen.pop(); // the answer stays in view
    words.textContent = seen.length ? `${seen[0]} to ${seen.at(-1)} of ${layers.length} layers` : "";
  }, uncovered);
  for (const column of columns) if (column) watcher.observe(column);
  const element = el(
    "div",
    { class: "minimap", "data-testid": "minimap" },
    div("bars", ...bars, slider),
    words,
    outputs.length > 0 && outputMenu,
  );
  return {
    element,
    remove: () => {
      watcher.disconnect();
      element.remove();
    },
  };
}
