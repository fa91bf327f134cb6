// Keeps the page's copy of the server's runs, data and plan up to date.

import { post } from "../common/api/server.js";
import { draft } from "../common/page/draft.js";
import { newestOnly } from "../common/page/page.js";
import { chosenData, chosenStart, FRESH, isUnderWay, page, plan, state, update, watch } from "./state.js";

/** @import { ListedData } from "../generated/replies.js" */
/** @import { Preview } from "./state.js" */

const POLL_MS = 500; // on two cores, redrawing more often than this slows the run
const FIRST_POINT_POLL_MS = 60;
const [newestPreview, newestExamples, newestSnapshot] = [newestOnly(), newestOnly(), newestOnly()];
let snapshotAsked = "";
let beginning = false;

export const refreshData = async () => adoptData(await post("data"));

/** @param {ListedData[]} data */
function adoptData(data) {
  update({ data });
  if (chosenData()) return;
  draft.update({ data: "mnist" });
  update({ notice: "The data that you had chosen is no longer there, so MNIST is chosen." });
}

export const refreshRuns = async () => update({ runs: await post("runs") });

function whyNetworkIsGone() {
  const [{ network, models, runs, presets }, start] = [state, chosenStart()];
  if (start?.startsWith("run:")) {
    const run = runs.find(({ key }) => start.startsWith(key));
    if (run && run.status !== "damaged") return null;
    return `The run that you had chosen to fine-tune is ${run ? "damaged" : "no longer there"}.`;
  }
  if (start !== null) {
    return models.some(({ name }) => name === start) ? null : `The model “${start}” is no longer there.`;
  }
  const isThere =
    network === "design" ? draft.state.design : presets.some((x) => network === `preset:${x.name}`);
  return isThere || !network || network === FRESH
    ? null
    : "The design that you had chosen is no longer there.";
}

/** Any of the form's choices may have been deleted or replaced, here or in another tab. */
export async function refreshChoices() {
  const [models, data] = await Promise.all([post("menu"), post("data"), refreshRuns()]);
  update({ models });
  // A famous network with no weights cannot be fine-tuned, so its name means the saved model that shares it.
  const isListed = (/** @type {string | null} */ wanted) => state.models.some(({ name }) => name === wanted);
  if (state.network && !isListed(chosenStart()) && isListed(`${chosenStart()}.safetensors`))
    update({ network: `${state.network}.safetensors` });
  const why = whyNetworkIsGone();
  if (why) update({ network: "", frozenUpTo: null });
  if (why) update({ notice: `${why} A ${chosenStart() ? "pretrained" : "fresh"} network is chosen.` });
  // Unchanged data is not set again, since that would read its pictures afresh.
  adoptData(JSON.stringify(data) === JSON.stringify(state.data) ? state.data : data);
}

/** @param {string} showing */
export function show(showing) {
  const fresh = {
    run: null,
    step: null,
    samples: [],
    snapshot: null,
    cell: null,
    savedAs: "",
    reading: null,
    corrections: null,
  };
  if (showing !== state.showing) snapshotAsked = "";
  update({ ...(showing === state.showing ? {} : fresh), showing, browsing: false, adding: false });
  poll();
}

/** @param {string} key */
export function goTo(key) {
  show(key);
  page.root.querySelector(".stage")?.scrollIntoView({ block: "start" });
}

/** @param {object} asked */
export async function begin(asked) {
  if (beginning) return;
  beginning = true;
  try {
    goTo((await post("train", asked)).run);
    await refreshRuns();
  } catch (error) {
    await refreshChoices();
    if (!state.notice) throw error; // or else it has been explained
  } finally {
    beginning = false;
  }
}

let [timer, turn] = [0, 0];

/** Follow the run on show, and any others, until they end. */
export async function poll() {
  clearTimeout(timer);
  const [own, { showing }] = [++turn, state];
  if (!page.root.isConnected) return;
  try {
    const run =
      showing && (state.run === null || isUnderWay(state.run))
        ? await post("run", { run: showing })
        : state.run;
    if (own !== turn) return;
    if (JSON.stringify(run) !== JSON.stringify(state.run)) update({ run });
    const listed = state.runs.find(({ key }) => key === showing);
    if (listed?.status !== run?.status || state.runs.some((x) => x !== listed && isUnderWay(x)))
      await refreshRuns();
  } catch (error) {
    if (own !== turn) return;
    if (/** @type {Error} */ (error).cause !== "unreachable") {
      page.complain(error);
      if (showing) show("");
      return refreshRuns().catch(page.complain);
    }
  }
  const waiting = state.run?.status === "running" && state.run.points.length === 0 && !state.run.features;
  if (own === turn && [...state.runs, state.run].some((run) => run && isUnderWay(run)))
    timer = setTimeout(poll, waiting ? FIRST_POINT_POLL_MS : POLL_MS);
}

/** On coming back to the page, whose run may have been deleted or damaged, or its starting model replaced. */
export async function refreshShown() {
  previewPlan();
  const listed = state.runs.find(({ key }) => key === state.showing);
  if (!state.run || listed?.status === state.run.status) return;
  update({ run: null, step: null, snapshot: null });
  snapshotAsked = "";
  await poll();
}

async function previewPlan() {
  if (!chosenData() || !page.root.isConnected) return;
  try {
    update({ preview: await newestPreview(post("preview-plan", plan())) });
  } catch (error) {
    update({
      preview: /** @type {Preview} */ ({ ...state.preview, problem: /** @type {Error} */ (error).message }),
    });
    await refreshChoices().catch(page.complain);
  }
}

async function lookAtData() {
  const data = chosenData();
  const seen =
    data?.download === null && !data.problem ? post("examples", { data: data.key }) : Promise.resolve(null);
  update({ seen: await newestExamples(seen) });
}

async function lookAtSnapshot() {
  const { run, showing, sample, preview } = state;
  const step = state.step ?? run?.snapshots.at(-1);
  // Until there is a run, the page shows the network that the form describes, untrained.
  const request = run ? { run: run.key, step, sample } : plan();
  if (run ? step === undefined : showing || !preview || preview.problem) return;
  if (snapshotAsked === JSON.stringify(request)) return;
  snapshotAsked = JSON.stringify(request);
  const samples = run && !state.samples.length && post("run-pictures", { run: run.key, gallery: "samples" });
  const snapshot = await newestSnapshot(post(run ? "snapshot" : "untrained-snapshot", request));
  if (showing === state.showing) update({ snapshot });
  if (samples && state.run?.key === run.key) update({ samples: await samples });
}

const telling = (/** @type {() => Promise<void>} */ look) => () => look().catch(page.complain);
// Until the new preview comes, the Freeze menu would offer the last network's layers.
watch(
  ["network"],
  () => state.preview && update({ preview: { ...state.preview, freezable: [], frozenUpTo: "" } }),
);
watch(["data", "network", "frozenUpTo", "examples", "chosen"], previewPlan);
watch(["data"], telling(lookAtData));
watch(["run", "step", "sample", "preview"], telling(lookAtSnapshot));
draft.watch(["design"], previewPlan);
draft.watch(["data"], () => {
  const { examples: _, ...mistyped } = state.mistyped;
  update({ seen: null, mistyped, examples: state.data.length ? null : state.examples });
  // Both were said of the last data's suggested network, and other data may get another.
  if (state.data.length && [FRESH, ""].includes(state.network)) update({ network: "", frozenUpTo: null });
  previewPlan();
  telling(lookAtData)();
});
