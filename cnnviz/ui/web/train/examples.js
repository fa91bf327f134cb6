// The chosen data, class by class. A collection can be added to.

import { lastingWords } from "../common/api/connection.js";
import { chooser, PICTURE_TYPES, sendPicture } from "../common/api/files.js";
import { post } from "../common/api/server.js";
import { cameraFace, newRecording } from "../common/controls/camera.js";
import { ask } from "../common/controls/dialog.js";
import { inkPad } from "../common/controls/ink-pad.js";
import { button, div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { counted, shapeText } from "../common/text/format.js";
import { shortNames } from "../common/text/names.js";
import { deleteData } from "./data.js";
import { refreshData } from "./feed.js";
import { attempt, chosenData, page, state, update } from "./state.js";

/** @import { ListedData, ShownData } from "../generated/replies.js" */

const NAME_LENGTH = 28;
const BURST_SECONDS = 3;
/** @type {Record<string, string>} */
const PURPOSES = { train: "training", validation: "validation", test: "test" };

let queue = Promise.resolve();

/** The class that new examples go into. If it has been renamed or deleted, there is none until another is chosen. */
function chosenClass() {
  const [data, { collecting }] = [chosenData(), state];
  if (collecting?.data !== data?.key) return data?.classes[0];
  return data?.classes.find((name) => name === collecting?.name);
}

/** @param {string | undefined} name */
const chooseClass = (name) => name && update({ collecting: { data: chosenData()?.key ?? "", name } });

const whyNoClass = () => `“${state.collecting?.name}” has been renamed or deleted. Choose a class.`;

/** One after another, so that quick presses keep their order. @param {() => Promise<unknown>} change */
function edit(change) {
  queue = queue.then(() => attempt(() => change().finally(refreshData)));
}

/** @param {import("./state.js").Drawn} example */
function sendDrawing(example) {
  edit(() =>
    post("add-example", example).catch((error) => {
      const otherClass = example.name !== chosenClass() && chosenData()?.classes.includes(example.name);
      if (state.strokes.length > 0 || otherClass) update({ unsent: [...state.unsent, example] });
      else update({ strokes: example.strokes });
      throw error;
    }),
  );
}

function addDrawing() {
  const [{ strokes }, name] = [state, chosenClass()];
  if (strokes.length === 0 || !name) return;
  update({ strokes: [] });
  sendDrawing({ data: chosenData()?.key, name, strokes });
}

function unsentDrawings() {
  const { unsent } = state;
  if (unsent.length === 0) return null;
  function sendAgain() {
    update({ unsent: [] });
    for (const example of unsent) sendDrawing(example);
  }
  const some = unsent.length === 1 ? "One drawing was" : `${unsent.length} drawings were`;
  return div("row trouble", span("grow", `${some} not added.`), button("Try again", sendAgain));
}

/** @param {File[]} files @param {number} [recording] */
function addPictures(files, recording) {
  const [data, name] = [chosenData()?.key, chosenClass()];
  edit(async () => {
    if (!name) throw new Error(whyNoClass());
    const problems = [];
    for (const file of files) {
      try {
        await post("add-example", { data, name, recording, picture: (await sendPicture(file)).id });
      } catch (error) {
        problems.push(`${file.name}: ${lastingWords(error)}`);
      }
    }
    if (problems.length)
      throw new Error(`Skipped ${problems.slice(0, 5).join(" ")} (${problems.length} in all)`);
  });
}

addEventListener("keydown", (event) => {
  const free = event.target instanceof Element && !event.target.closest("button, input, select, a, dialog");
  if (event.key === "Enter" && free && state.browsing && page.root.isConnected) addDrawing();
});

let burst = { recording: 0, of: "", until: 0 };

/** Shots in quick succession are nearly the same picture, so they count as one recording. @param {File} file */
function addShot(file) {
  const [of, now] = [`${chosenData()?.key}/${chosenClass()}`, Date.now()];
  const goesOn = of === burst.of && now < burst.until;
  burst = { recording: goesOn ? burst.recording : newRecording(), of, until: now + 1000 * BURST_SECONDS };
  addPictures([file], burst.recording);
}

const camera = cameraFace(addShot, "Each photo goes into the chosen class.");

/** @param {ListedData} data */
function source({ key, summary, classes }) {
  const [drawn, captions] = [summary?.preparation === "handwriting", shortNames(classes, NAME_LENGTH)];
  /** @param {number[][]} strokes */
  function draw(strokes) {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // or Enter would press it
    if (state.strokes.length === 0) chooseClass(chosenClass()); // the drawing is of this class, whatever changes
    update({ strokes });
  }
  const [empty, name] = [state.strokes.length === 0, chosenClass()];
  return el(
    "section",
    { class: "card source" },
    el(
      "h2",
      {},
      name ? `${drawn ? "Draw" : "Photograph"}: ${captions[classes.indexOf(name)]}` : whyNoClass(),
    ),
    drawn
      ? inkPad(state.strokes, draw, { theme: state.theme })
      : el("div", { class: "lens", "data-keeps": true }),
    div(
      "row",
      drawn && button("Add it", addDrawing, { class: "primary", disabled: empty || !name, title: "Enter" }),
      drawn && button("Clear", () => update({ strokes: [] }), { disabled: empty }),
      chooser("Add files", { accept: PICTURE_TYPES, multiple: true }, addPictures),
    ),
    span(
      "note",
      drawn
        ? "Enter adds it too. Vary them, as different people would."
        : `Vary the angle and the background. Shots within ${BURST_SECONDS} s of each other are too alike to test each other, so they stay in one split.`,
    ),
    !drawn && pageLink(`?teach=${key}`, "link", "Record many at once, and see it learn"),
    unsentDrawings(),
  );
}

/** The camera stays one element, since a new one would ask for the camera again. */
export function placeCamera() {
  const lens = page.root.querySelector(".lens");
  if (lens && camera.parentNode !== lens) lens.append(camera);
}

/** @param {ListedData} data @param {ShownData} seen @param {boolean} editable */
function classRows({ key: data }, { classes: rows, corrections }, editable) {
  const caution = corrections
    ? "Runs offer these drawings for fine-tuning only while the classes are their own. "
    : "";
  /** @param {string} name */
  async function rename(name) {
    const to = await ask(`${caution}Rename “${name}” to`, "OK", { value: name });
    if (to === null) return;
    edit(async () => {
      const { classes } = await post("rename-class", { data, name, to });
      await refreshData();
      if (state.collecting?.name === name)
        chooseClass(classes[rows.findIndex((row) => row.name === name)]?.name);
    });
  }
  async function addClass() {
    const name = await ask(`${caution}Name the new class`, "OK", { value: "" });
    if (name !== null) edit(() => post("add-class", { data, name }));
  }
  /** @param {string} question @param {"remove-class" | "remove-example"} route @param {object} which */
  async function remove(question, route, which) {
    if ((await ask(question, "Delete")) !== null) edit(() => post(route, { data, ...which }));
  }
  const captions = shortNames(
    rows.map(({ name }) => name),
    NAME_LENGTH,
  );
  const lines = rows.map(({ name, count, examples }, label) => {
    const pictures = examples.map(([fingerprint, src, split]) => {
      const example = `${PURPOSES[split]} example of “${name}”`;
      const image = el("img", { src, alt: `A ${example}` });
      const discard = () => remove(`Delete this ${example}?`, "remove-example", { name, fingerprint });
      return editable ? button(image, discard, { class: "plain", title: `Delete this ${example}` }) : image;
    });
    const link = { class: "plain link" };
    const removeClass = () =>
      remove(`${caution}Delete “${name}” and its ${count} examples?`, "remove-class", { name, count });
    const heading = editable
      ? [
          button(captions[label], () => chooseClass(name), {
            "aria-pressed": String(name === chosenClass()),
            class: "class-name",
            title: name,
          }),
          span("note grow", `${counted(count)} so far`),
          div(
            "row",
            button("Rename", () => rename(name), link),
            button("Delete", removeClass, link),
          ),
        ]
      : [el("b", {}, name), span("note", counted(count))];
    return div("class-row", div("row", ...heading), div("thumbs", ...pictures));
  });
  const more = button("+ Another class", addClass);
  return div(`card classes${editable ? "" : " fixed"}`, ...lines, editable && div("row", more));
}

function skippedFiles() {
  if (!state.skipped) return null;
  const { skipped, count } = state.skipped;
  return el(
    "section",
    { class: "card", "data-testid": "skipped" },
    el(
      "h2",
      {},
      `Skipped: ${counted(count)}${count > skipped.length ? `, of which these are the first` : ""}`,
    ),
    el(
      "ul",
      { class: "scrolls", tabindex: 0 },
      ...skipped.map(([path, why]) => el("li", {}, el("b", {}, path), ` ${why}`)),
    ),
  );
}

/** @param {ListedData} data */
export function examples(data) {
  if (data.problem || !data.summary)
    return [el("h1", {}, data.title), el("p", { class: "trouble" }, data.problem)];
  const [{ key, title }, { name, preparation, shape, stretched, levels }] = [data, data.summary];
  const kept = `kept ${stretched ? "whole " : ""}at ${shapeText(shape)}`;
  const [black, white] = levels?.map((x) => x.toLocaleString("en", { maximumSignificantDigits: 5 })) ?? [];
  const editable = key.startsWith("collected");
  return [
    div(
      "row",
      el("h1", {}, title),
      span("note grow", `${preparation === "photo" ? "Photos" : "Drawings"}, ${kept}`),
      !name && button("Delete this data", () => deleteData(data)),
      button("Back", () => update({ browsing: false })),
    ),
    levels && span("note", `In its 16-bit or float files, ${black} is black and ${white} is white.`),
    skippedFiles(),
    state.seen &&
      div(editable ? "collector" : "", editable && source(data), classRows(data, state.seen, editable)),
  ];
}
