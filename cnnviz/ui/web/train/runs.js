// Every run so far, and any few of them side by side.

import { post } from "../common/api/server.js";
import { ask } from "../common/controls/dialog.js";
import { chart } from "../common/figures/chart.js";
import { button, div, el, span } from "../common/page/dom.js";
import { counted, duration } from "../common/text/format.js";
import { goTo, refreshChoices, show } from "./feed.js";
import { exactly } from "./results.js";
import { shortener } from "./short.js";
import { attempt, isUnderWay, runTitle, state, update } from "./state.js";

/** @import { Run } from "./state.js" */

const MOST_COMPARED = 6;
const TITLE_LETTERS = 28;

/** @param {string} key */
async function toggle(key) {
  const others = () => state.compared.filter((run) => run.key !== key);
  if (others().length < state.compared.length) return update({ compared: others() });
  const run = await post("run", { run: key });
  update({ compared: [...others(), run].slice(-MOST_COMPARED) });
}

/** @param {Run[]} doomed @param {string} what */
async function remove(doomed, what) {
  if ((await ask(`Delete ${what}, snapshots and all? Saved models stay.`, "Delete")) === null) return;
  const outcomes = [];
  for (const { key } of doomed) outcomes.push(await post("delete-run", { run: key }).catch((error) => error));
  await refreshChoices();
  const isListed = (/** @type {string} */ key) => state.runs.some((run) => run.key === key);
  update({ compared: state.compared.filter(({ key }) => isListed(key)) });
  if (!isListed(state.showing)) show(state.runs[0]?.key ?? "");
  const failed = doomed.findIndex(({ key }) => isListed(key));
  if (failed >= 0) throw outcomes[failed];
}

/** @param {Run} run @returns {Record<string, string>} */
const factsOf = ({ data, network, parameters, examples, plan, settings, test, validation, seconds }) => ({
  Data: data.title,
  Network: network,
  Weights: counted(parameters),
  Frozen: plan.freeze ? `up to ${plan.freeze}` : "none",
  "Pictures used": counted(examples),
  ...Object.fromEntries(
    Object.entries(state.fields).map(([key, { title }]) => [title, String(settings[key])]),
  ),
  Time: test ? duration(seconds) : "",
  "Validation accuracy": test ? exactly(validation.accuracy) : "",
  "Test accuracy": test ? exactly(test.accuracy) : "",
});

function comparison() {
  const { compared } = state;
  if (compared.length < 2) return [];
  const end = Math.max(...compared.map(({ points }) => points.at(-1)?.step ?? 1));
  /** @param {string} title @param {"validation_loss" | "validation_accuracy"} measure */
  const one = (title, measure) =>
    chart({
      title,
      x: ["step", end],
      percent: measure === "validation_accuracy",
      zoom: measure === "validation_accuracy",
      series: compared.map(({ number, points }, colour) => ({
        label: `Run ${number}`,
        colour,
        dashed: colour % 2 === 1,
        points: points.map((point) => [point.step, point[measure]]),
      })),
    });
  const facts = compared.map(factsOf);
  const differing = Object.keys(facts[0]).filter(
    (name) => name.endsWith("accuracy") || facts.some((own) => own[name] !== facts[0][name]),
  );
  const table = el(
    "table",
    { "data-testid": "comparison" },
    el(
      "tr",
      {},
      el("th", {}, "What differs"),
      ...compared.map(({ number }) => el("th", {}, `Run ${number}`)),
    ),
    ...differing.map((name) =>
      el("tr", {}, el("th", { scope: "row" }, name), ...facts.map((own) => el("td", {}, own[name]))),
    ),
  );
  return [
    div(
      "row side-by-side",
      one("Validation loss", "validation_loss"),
      one("Validation accuracy", "validation_accuracy"),
    ),
    div("scrolls", table),
    span(
      "note",
      "Choose between runs by validation. Chosen by its test accuracy, the best would look better than it is.",
    ),
  ];
}

export function runs() {
  const ended = state.runs.filter((run) => !isUnderWay(run));
  const shortData = shortener(
    state.runs.map(({ data }) => data?.title ?? ""),
    TITLE_LETTERS,
  );
  const shortNetwork = shortener(
    state.runs.map(({ network }) => network ?? ""),
    TITLE_LETTERS,
  );
  const rows = state.runs.map((run) => {
    const { key, status, test, settings } = run;
    const [facts, name] = [settings ? factsOf(run) : {}, runTitle(run).toLowerCase()];
    const box = el("input", {
      type: "checkbox",
      checked: state.compared.some((other) => other.key === key),
      disabled: isUnderWay(run) || status === "damaged",
      "aria-label": `Compare ${name}`,
      onchange: () => attempt(() => toggle(key)),
    });
    const cells = [
      box,
      button(runTitle(run), () => goTo(key), { class: "plain link" }),
      shortNetwork(facts.Network),
      shortData(facts.Data),
      settings && `${settings.optimizer}, learning rate ${settings.rate}`,
      facts["Validation accuracy"],
      facts["Test accuracy"],
      test && status === "finished" ? facts.Time : status,
      button("✕", () => attempt(() => remove([run], name)), {
        class: "plain",
        disabled: isUnderWay(run),
        "aria-label": `Delete ${name}`,
      }),
    ];
    return el("tr", { class: key === state.showing && "chosen" }, ...cells.map((cell) => el("td", {}, cell)));
  });
  const heads = ["Compare", "Run", "Network", "Data", "Optimizer", "Validation", "Test", "Time", "Delete"];
  return el(
    "section",
    { class: "card runs" },
    div(
      "row",
      el("h2", {}, "Your runs"),
      span("note grow", "Tick two or more to see them side by side."),
      ended.length > 1 &&
        button("Delete all", () => attempt(() => remove(ended, `${ended.length} runs`)), {
          class: "plain link",
        }),
    ),
    div("scrolls list", el("table", {}, el("tr", {}, ...heads.map((head) => el("th", {}, head))), ...rows)),
    ...comparison(),
  );
}
