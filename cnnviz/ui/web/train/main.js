// The Train page: what to train on the left, and the run or the data beside it.

import { post } from "../common/api/server.js";
import { div, el, span } from "../common/page/dom.js";
import { draft } from "../common/page/draft.js";
import { takeLink } from "../common/page/links.js";
import { asItIs } from "../common/page/morph.js";
import { dataSources } from "./data.js";
import { examples, placeCamera } from "./examples.js";
import { poll, refreshChoices, refreshShown, show } from "./feed.js";
import { form } from "./form.js";
import { curves, heading, snapshot } from "./live.js";
import { mistakes, openWorstCell, remains, verdict } from "./results.js";
import { runs } from "./runs.js";
import { secondStep } from "./second-step.js";
import { chosenData, isTested, page, state, update, watch } from "./state.js";
import { canTry, lookAtCorrections, trial } from "./trial.js";

/** The form and the list of runs read none of these, which change twice a second during a run. */
const PROGRESS = ["run", "snapshot", "samples", "sample", "step"];

/** @param {boolean} isProgress */
function stage(isProgress) {
  const [{ run, adding, browsing, showing }, data] = [state, chosenData()];
  if (adding) return dataSources();
  if (browsing && data?.download === null) return examples(data);
  const invitation = showing ? "Starting…" : "Press Train. With the first settings it takes a few seconds.";
  const [title, ...messages] = run
    ? heading(run)
    : [div("row heading", el("h1", {}, "Train a network"), span("note", invitation))];
  // Each part keeps its place, so that a slider or a stroke in hand is not disturbed when another appears.
  return [
    title,
    div("slot", ...messages, run && (isTested(run) ? verdict(run) : remains(run)), secondStep(run)),
    div("slot", run?.status !== "damaged" && curves(run)),
    div("slot", snapshot(run)),
    div("slot pair", isTested(run) && mistakes(run), canTry(run) && trial(run)),
    isProgress ? asItIs() : div("slot", state.runs.length > 0 && runs()),
  ];
}

/** @param {string[]} changed */
function view(changed) {
  queueMicrotask(placeCamera);
  const isProgress = changed.every((key) => PROGRESS.includes(key));
  return state.data.length ? [isProgress ? asItIs() : form(), div("stage", ...stage(isProgress))] : [];
}

let concluded = "";
watch(["run"], () => {
  const { run } = state;
  if (!isTested(run)) concluded = "";
  else if (concluded !== run.key) {
    concluded = run.key;
    Promise.all([openWorstCell(run), lookAtCorrections(run)]).catch(page.complain);
  }
});

async function arrive() {
  const link = takeLink();
  const [fields, { presets }] = await Promise.all([post("settings-form"), post("palette")]);
  const network = link.has("start") ? `model:${link.get("start")}` : link.get("network");
  update({ fields, presets, ...(network && { network, frozenUpTo: null }) });
  if (link.has("data")) draft.update({ data: link.get("data") ?? "" });
  await refreshChoices();
  // Arriving with a new network, an old run's curves would be taken for its own.
  const run = network ? null : (state.runs.find(({ key }) => key === state.showing) ?? state.runs[0]);
  // This is also called when a lost connection is back, which must not take the data from under the pen.
  if (!network && (state.browsing || state.adding)) poll();
  else show(run?.key ?? "");
  await refreshShown();
}

addEventListener("focus", () => {
  if (page.root.isConnected && state.data.length) refreshChoices().then(refreshShown).catch(page.complain);
});

export const mount = page.mounting(view, arrive);
