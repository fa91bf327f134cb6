// Streamlit replaces a chart whenever its figure changes, as it does for a new theme or size of type, so
// Plotly's own `uirevision` is of no use. This gives the new chart the zoom that the old one had.

import { until } from "../common/controls/player.js";

/**
 * @typedef {HTMLElement & {
 *   data: {x: unknown, y: unknown}[],
 *   layout: Record<string, {range?: number[], autorange?: unknown}>,
 *   on: (event: string, listener: (changes: object) => void) => void,
 * }} Plot
 */

/** Each chart's latest ranges, by its description. @type {Map<unknown, {points: string, ranges: object}>} */
const zooms = new Map();
const followed = new WeakSet();

/** @param {Plot} plot */
function rangesOf(plot) {
  const axes = Object.entries(plot.layout).filter(
    ([name, axis]) => /^[xy]axis/.test(name) && !axis.autorange,
  );
  return Object.fromEntries(axes.map(([name, axis]) => [`${name}.range`, axis.range?.slice()]));
}

/** @param {Plot} plot */
async function follow(plot) {
  followed.add(plot);
  await until(() => !plot.isConnected || plot.querySelector(".trace") !== null).catch(() => {});
  if (!plot.isConnected) return;
  const description = plot.closest(".stPlotlyChart")?.getAttribute("aria-label");
  const points = JSON.stringify(plot.data.map(({ x, y }) => [x, y])); // a zoom means nothing among others
  const unzoomed = JSON.stringify(rangesOf(plot));
  plot.on("plotly_relayout", (changes) => {
    if (!Object.keys(changes).some((key) => key.includes("range"))) return; // it was only resized
    if (JSON.stringify(rangesOf(plot)) === unzoomed) zooms.delete(description);
    else zooms.set(description, { points, ranges: rangesOf(plot) });
  });
  function restore() {
    const zoom = zooms.get(description);
    if (zoom?.points === points && JSON.stringify(rangesOf(plot)) !== JSON.stringify(zoom.ranges))
      Reflect.get(window, "Plotly").relayout(plot, structuredClone(zoom.ranges));
  }
  plot.on("plotly_react", restore); // Streamlit draws a new chart again once it knows its size
  restore();
}

/** Follow the charts in `content` for as long as `root` is on the page. @param {Element} root @param {Element} content */
export function keepZooms(root, content) {
  const observer = new MutationObserver(() => {
    if (!root.isConnected) return observer.disconnect();
    for (const plot of content.querySelectorAll(".js-plotly-plot"))
      if (!followed.has(plot)) follow(/** @type {Plot} */ (plot));
  });
  observer.observe(content, { childList: true, subtree: true });
}
