// Every run so far. Those that are ticked go to pages/compare.py.

import { post } from "../common/api/server.js";
import { ask } from "../common/controls/dialog.js";
import { button, div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { duration } from "../common/text/format.js";
import { MOST_COMPARED } from "../generated/limits.js";
import { goTo, refreshChoices, show } from "./feed.js";
import { CAPTIONS } from "./form.js";
import { exactly } from "./results.js";
import { shortener } from "./short.js";
import { attempt, isUnderWay, runTitle, state, update } from "./state.js";

/** @import { RunState } from "../generated/replies.js" */

const TITLE_LETTERS = 28;

/** @param {string} key */
function toggle(key) {
  const others = state.compared.filter((other) => other !== key);
  update({ compared: state.compared.includes(key) ? others : [...others, key].slice(-MOST_COMPARED) });
}

/** With none ticked, that page starts with the latest two. */
function compareLink() {
  const ticked = state.runs.filter(({ key }) => state.compared.includes(key));
  const query = new URLSearchParams(ticked.map(({ key }) => ["runs", key.replace("run:", "")]));
  return ticked.length > 1
    ? pageLink(`compare?${query}`, "button primary", `Compare ${ticked.length} runs`)
    : pageLink("compare", "button", "Compare runs");
}

/** @param {RunState[]} doomed @param {string} what */
async function remove(doomed, what) {
  if ((await ask(`Delete ${what}, snapshots and all? Saved models stay.`, "Delete")) === null) return;
  const outcomes = [];
  for (const { key } of doomed) outcomes.push(await post("delete-run", { run: key }).catch((error) => error));
  await refreshChoices();
  const isListed = (/** @type {string} */ key) => state.runs.some((run) => run.key === key);
  if (!isListed(state.showing)) show(state.runs[0]?.key ?? "");
  const failed = doomed.findIndex(({ key }) => isListed(key));
  if (failed >= 0) throw outcomes[failed];
}

export function runs() {
  const ended = state.runs.filter((run) => !isUnderWay(run));
  const shortData = shortener(
    state.runs.map(({ heading }) => heading?.data.title ?? ""),
    TITLE_LETTERS,
  );
  const shortNetwork = shortener(
    state.runs.map(({ heading }) => heading?.network ?? ""),
    TITLE_LETTERS,
  );
  const rows = state.runs.map((run) => {
    const { key, status, heading, result } = run;
    const name = runTitle(run).toLowerCase();
    const box = el("input", {
      type: "checkbox",
      checked: state.compared.includes(key),
      disabled: isUnderWay(run) || status === "damaged",
      "aria-label": `Compare ${name}`,
      onchange: () => toggle(key),
    });
    const cells = [
      box,
      button(runTitle(run), () => goTo(key), { class: "plain link" }),
      shortNetwork(heading?.network ?? ""),
      shortData(heading?.data.title ?? ""),
      heading && `${CAPTIONS[heading.settings.optimizer]}, learning rate ${heading.settings.rate}`,
      result && exactly(result.validation.accuracy),
      result && exactly(result.test.accuracy),
      result?.status === "finished" ? duration(result.seconds) : status,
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
      span("note grow", ended.length > 1 ? "Tick two or more to see them side by side." : ""),
      ended.length > 1 && compareLink(),
      ended.length > 1 &&
        button("Delete all", () => attempt(() => remove(ended, `${ended.length} runs`)), {
          class: "plain link",
        }),
    ),
    div("scrolls list", el("table", {}, el("tr", {}, ...heads.map((head) => el("th", {}, head))), ...rows)),
  );
}
