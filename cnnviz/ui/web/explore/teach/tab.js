// The Teach it tab: record a few classes with the camera, and the live view answers in them.

import { onReconnect } from "../../common/api/connection.js";
import { hasLiveCamera } from "../../common/controls/camera.js";
import { ask } from "../../common/controls/dialog.js";
import { button, div, el, isShown, segmented, span } from "../../common/page/dom.js";
import { pageLink } from "../../common/page/links.js";
import { refill } from "../../common/page/morph.js";
import { PLAIN_HTTP } from "../input/camera.js";
import { narrow } from "../network/layout.js";
import { state, update, watch } from "../state.js";
import { classCards } from "./cards.js";
import {
  begin,
  catchUp,
  chooseStart,
  deleteEverything,
  downloadStart,
  openCollection,
  resume,
} from "./collection.js";
import { startRecorder } from "./recorder.js";
import {
  bundledNetwork,
  canRecord,
  framesIn,
  isStray,
  startingNetwork,
  teaching,
  updateTeaching,
  wantedModel,
  watchTeaching,
} from "./state.js";

const SPLITS = { train: "Training", validation: "Validation", test: "Test" };
const ADVICE = {
  train: "For a fair score, choose Test and record each class afresh.",
  validation: "The Train page needs these. They are never learnt from.",
  test: "These are never learnt from. Change the angle or the light first.",
};

/** The score on the recordings that it did not learn from. @param {"validation" | "test"} split */
function scoreOn(split) {
  const scores = teaching.taught?.scores.filter((score) => score.split === split) ?? [];
  const sum = (/** @type {"right" | "count"} */ key) =>
    scores.reduce((total, score) => total + score[key], 0);
  return scores.length > 0 && `${SPLITS[split]}: ${sum("right")} of ${sum("count")} new frames right.`;
}

/** A headline and a line under it. @returns {[string, string]} */
function progress() {
  const { taught, classes, learning, steps, place, takes, split, downloaded } = teaching;
  const start = startingNetwork();
  if (!hasLiveCamera()) return [PLAIN_HTTP, "You can add photos to classes one by one, on the Train page."];
  if (!start) return ["Teach it your own classes", ""];
  if (downloaded !== null)
    return [`Downloading ${start.title}…`, `${Math.round(100 * downloaded)}% of ${start.download} MB`];
  if (start.download)
    return ["Teach it your own classes", `It starts from ${start.title}, which the server downloads once.`];
  if (takes.some(({ held, frames }) => held && frames.length === 0))
    return ["Starting the camera…", "Keep holding."];
  if (takes.some(({ held }) => held)) return ["Recording…", "Turn it, move it, and bring it nearer."];
  if (learning || takes.some(({ failed }) => !failed) || (taught && steps > 0))
    return ["Learning…", place ? `Number ${place} in the queue.` : "Only the last layer changes."];
  if (takes.some(isStray)) return ["Choose a class for that recording", "Its own is no longer there."];
  const next = classes.find((each) => framesIn(each, "train") === 0);
  if (!taught) {
    return classes.some((each) => framesIn(each, "train") > 0)
      ? [`Now show it “${next?.name}”`, "It answers once two classes have training frames."]
      : ["Teach it your own classes", "Name them, then hold each button while the camera sees that thing."];
  }
  const scores = [scoreOn("test"), scoreOn("validation")].filter(Boolean).join(" ");
  const unlearnt = next && `“${next.name}” is never the answer until you record it for Training.`;
  return [
    `Learnt from ${taught.frames} frames`,
    [unlearnt, scores].filter(Boolean).join(" ") || (state.filming ? ADVICE[split] : ""),
  ];
}

/** What has to be pressed before recording, if anything. */
function nextStep() {
  const [start, bundled] = [startingNetwork(), bundledNetwork()];
  if (!hasLiveCamera()) return [pageLink("train", "link", "Go to Train")];
  if (teaching.downloaded !== null)
    return [el("progress", { max: 1, value: teaching.downloaded, "aria-label": "Download" })];
  if (start?.download)
    return [
      button(`Download ${start.download} MB and start`, (event) => event.detail < 2 && downloadStart(), {
        class: "primary",
      }),
      teaching.downloadFailed &&
        bundled &&
        button("Use the bundled network, which is weaker", () => chooseStart(bundled.name), {
          class: "plain link",
        }),
    ];
  if (!start || teaching.steps > 0) return [];
  if (!state.filming) return [button("Start the camera", begin, { class: "primary" })];
  return state.model === wantedModel()
    ? []
    : [button("Show it in the live view", begin, { class: "primary" })];
}

/**
 * @param {string} label @param {string} chosen @param {string[][]} options Each one's value and words.
 * @param {(value: string) => void} choose
 */
const menu = (label, chosen, options, choose) =>
  el(
    "select",
    {
      "aria-label": label,
      disabled: teaching.takes.length > 0 || teaching.downloaded !== null,
      onchange: (/** @type {Event} */ { target }) => choose(/** @type {HTMLSelectElement} */ (target).value),
    },
    ...options.map(([value, words]) => el("option", { value, selected: value === chosen }, words)),
  );

function footer() {
  const { offered, data, start, taught } = teaching;
  if (!offered) return [];
  const collections = offered.collections.map(({ key, title }) => [key, title]);
  const starts = offered.starts.map(({ name, title, download, weak }) => [
    name,
    `From ${title}${download ? ` · download ${download} MB` : weak ? " · bundled, weaker" : ""}`,
  ]);
  async function remove() {
    const model = taught ? `, and the model “${taught.model}”` : "";
    if ((await ask(`Delete these classes and all their frames${model}?`, "Delete")) !== null)
      deleteEverything();
  }
  const query = new URLSearchParams({ model: taught?.model ?? "", data });
  return [
    div(
      "row menus",
      menu("Starting network", start, starts, chooseStart),
      collections.length > 0 &&
        menu("Your classes", data, [...collections, ["", "New classes…"]], openCollection),
    ),
    el(
      "p",
      { class: "muted grow" },
      "Recorded frames are stored on the server until you delete them. ",
      data && button("Delete all", remove, { class: "plain link" }),
    ),
    taught &&
      div(
        "row onward",
        pageLink(`evaluate?${query}`, "link", "Evaluate"),
        pageLink(`train?${new URLSearchParams({ data })}`, "link", "Train"),
        pageLink("models", "link", "Models"),
      ),
  ];
}

/** `/?teach` opens this tab, and `/?teach=KEY` opens it on a data set. Neither switches the camera on. */
export function followTeachLink() {
  const link = new URLSearchParams(location.search);
  const [data, split] = [link.get("teach"), link.get("record")];
  if (data === null) return;
  history.replaceState(history.state, "", location.pathname);
  if (data) openCollection(data, split === "test" || split === "validation" ? split : "train");
  update({ panel: "teach" });
}

/** A model that was taught here brings its classes with it. */
function resumeOwn() {
  const own = teaching.offered?.collections.find(({ model }) => model === state.model);
  if (own && own.key !== teaching.data) openCollection(own.key);
}

export function teachTab() {
  const [words, step, foot] = [el("div", { class: "words", role: "status" }), div("step"), div("row foot")];
  const splits = segmented("Record for", SPLITS, (split) => updateTeaching({ split, hint: "" }));
  const recordFor = div("record-for", span("muted", "Record for"), splits.element);
  const element = el(
    "div",
    { class: "teach", "data-testid": "teach" },
    div("guide", words, step, recordFor),
    classCards(),
    foot,
  );

  function show() {
    const [[headline, detail], { problem, hint, steps }] = [progress(), teaching];
    refill(
      words,
      el("h2", {}, headline),
      el("p", { class: problem ? "trouble" : "muted" }, problem || hint || detail),
    );
    refill(step, ...nextStep());
    refill(foot, ...footer());
    splits.show(teaching.split);
    step.hidden = !step.firstChild;
    recordFor.hidden = !canRecord() || (teaching.split === "train" && !(teaching.taught && step.hidden));
    element.ariaBusy = String(steps > 0);
  }
  watchTeaching(/** @type {(keyof typeof teaching)[]} */ (Object.keys(teaching)), show);
  watch(["filming", "model"], show);
  watch(["panel"], () => {
    if (state.panel !== "teach") return;
    resume();
    // The camera is on only while it is in view.
    if (narrow.matches) document.querySelector(".surface")?.scrollIntoView({ block: "start" });
  });
  watch(["model"], () => state.panel === "teach" && state.model !== wantedModel() && resumeOwn());
  // The recordings may have been changed meanwhile, on another page or in another tab.
  const lookAgain = () => isShown(element) && !document.hidden && teaching.steps === 0 && catchUp();
  onReconnect(lookAgain);
  document.addEventListener("visibilitychange", lookAgain);
  new IntersectionObserver(lookAgain).observe(element);
  startRecorder();
  return element;
}
