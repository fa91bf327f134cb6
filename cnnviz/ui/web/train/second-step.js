// After a new last layer: the offer to unfreeze more, and afterwards what that changed.

import { post } from "../common/api/server.js";
import { button, div, el } from "../common/page/dom.js";
import { newestOnly } from "../common/page/page.js";
import { counted, duration, percent } from "../common/text/format.js";
import { begin } from "./feed.js";
import { attempt, isTested, runTitle, state, update, watch } from "./state.js";

/** @import { PlanPreview, RunDetails } from "../generated/replies.js" */
/** @import { TestedRun } from "./state.js" */

const newest = newestOnly();

/** @param {RunDetails | null} run @returns {run is TestedRun} */
const canGoOn = (run) => isTested(run) && run.heading.last_layer === "only" && run.status !== "diverged";

/** The server chooses the layers and the learning rate. @param {TestedRun} run */
const planAfter = ({ key, heading }) => ({
  data: key,
  start: key,
  unfreeze: true,
  examples: heading.plan.examples,
});

watch(["run", "data"], async () => {
  const { run } = state;
  if (!canGoOn(run)) return;
  const preview = await newest(post("preview-plan", planAfter(run)).catch((error) => String(error.message)));
  update({ secondStep: { after: run.key, preview } });
});

/** The first step's first point came once every picture had gone through. @param {TestedRun} run @param {PlanPreview} next */
function secondsFor({ points, heading: { examples, data } }, next) {
  const seconds = ((points[0]?.seconds ?? 0) * next.passes) / (examples + data.sizes[1] + data.sizes[2]);
  return Math.max(1, Number(seconds.toPrecision(seconds < 10 ? 1 : 2)));
}

/** @param {TestedRun} run @param {PlanPreview | string} next Or why there can be none. */
function offer(run, next) {
  const words =
    typeof next === "string"
      ? next
      : `Let ${counted(next.learnt)} of its weights learn, in small steps, for roughly ${duration(secondsFor(run, next))}. ` +
        "It can gain a few points, or lose some. This run stays as it is.";
  return el(
    "section",
    { class: "card row second-step", "data-testid": "second-step" },
    div("grow", el("h2", {}, "Only its last layer has learnt"), el("p", { class: "note" }, words)),
    button("Unfreeze more layers", () => attempt(() => begin(planAfter(run))), {
      disabled: typeof next === "string",
    }),
  );
}

/** Models are chosen by their validation pictures, so that the test stays fair. @param {TestedRun} run */
function outcome({ heading: { plan }, result }) {
  const first = state.runs.find(({ key }) => key === plan.start && key === plan.data);
  if (first?.heading?.last_layer !== "only" || !first.result) return null;
  const [before, after] = [first.result, result].map(({ validation }) => validation.accuracy);
  return el(
    "p",
    { class: "note", "data-testid": "second-step" },
    `With its last layer alone, ${runTitle(first)} read ${percent(before)} of the validation pictures. `,
    after === before
      ? "This reads as many."
      : `This reads ${percent(after)}${after < before ? `, so ${runTitle(first)} may be the one to keep` : ""}.`,
  );
}

/** @param {RunDetails | null} run */
export function secondStep(run) {
  if (canGoOn(run)) return state.secondStep?.after === run.key && offer(run, state.secondStep.preview);
  return isTested(run) && outcome(run);
}
