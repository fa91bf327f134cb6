// The tab of probes: what the network would answer if it stopped at each layer.

import { job } from "../../common/api/jobs.js";
import { div, el, fill, span } from "../../common/page/dom.js";
import { fixed, percent } from "../../common/text/format.js";
import { layerOf, state, subject, update, watch } from "../state.js";

/** @param {string} title @param {number[] | undefined} probabilities @param {string} note */
function card(title, probabilities, note) {
  const classes = state.network?.classes ?? [];
  const best = probabilities?.indexOf(Math.max(...probabilities)) ?? -1;
  const bars = classes.map((name, i) => {
    const bar = el("div", { class: "bar", style: `height: ${100 * (probabilities?.[i] ?? 0)}%` });
    return div("", div("track", bar), span(i === best ? "" : "muted", name));
  });
  const answer = probabilities
    ? [el("b", {}, classes[best]), span("muted", percent(probabilities[best]))]
    : [];
  return el(
    "div",
    { class: "probe", "data-answer": classes[best] },
    el("h2", {}, title),
    div("verdict", ...answer),
    div("bars", ...bars),
    span("muted note", note),
  );
}

/** Why this tab cannot work, if it cannot. */
export const whyNoMap = () =>
  state.network?.hasData ? "" : "This needs the model's data set, which is not here.";

export function probes() {
  const cards = div("probes");
  /** @type {Record<string, number> | null} */
  let probeAccuracies = null;
  /** @param {typeof probeAccuracies} accuracies */
  function take(accuracies) {
    probeAccuracies = accuracies;
    update({ mapLayers: accuracies && [] });
  }
  const work = job(
    "probes",
    "Fitting a probe to each layer…",
    (accuracies, current) => current && take(accuracies),
  );
  const request = () =>
    state.panel === "probes" && state.network?.hasData && state.connected ? subject() : null;
  watch(["network", "edits", "panel", "connected"], () => work.ask(request()) && take(null));

  watch(["onMap", "mapLayers"], () => {
    const [{ network, frame }, answers, accuracies] = [state, state.onMap?.probes, probeAccuracies];
    if (!network || !accuracies) return fill(cards);
    const probed = ["input", ...network.layers.map(({ name }) => name)].filter((name) => name in accuracies);
    fill(
      cards,
      ...probed.map((name) =>
        card(layerOf(network, name).label, answers?.[name], `test ${fixed(100 * accuracies[name], 1)}%`),
      ),
      card("The network", answers ? frame?.prediction?.probabilities : undefined, "its own answer"),
    );
  });
  const words =
    "A probe is not part of the network. It is one dense layer and a softmax, fitted to a layer afterwards: what would the answer be if we stopped here?";
  return div("explanation stack", el("h3", {}, words), work.status, cards);
}
