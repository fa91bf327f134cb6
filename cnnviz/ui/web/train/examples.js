// The chosen data, class by class. A collection can be added to.

import { cameraFace } from "../common/camera.js";
import { ask } from "../common/dialog.js";
import { button, div, el, span } from "../common/dom.js";
import { chooser, PICTURE_TYPES, sendPicture } from "../common/files.js";
import { counted, shapeText } from "../common/format.js";
import { inkPad } from "../common/ink-pad.js";
import { post } from "../common/server.js";
import { refreshData } from "./feed.js";
import { attempt, chosenData, page, state, update } from "./state.js";

/** @import { Data } from "../common/draft.js" */
/** @import { Examples } from "./state.js" */

let queue = Promise.resolve();

/** One after another, so that quick presses keep their order. @param {() => Promise<unknown>} change */
function edit(change) {
  queue = queue.then(() => attempt(() => change().finally(refreshData)));
}

function addDrawing() {
  const [data, { strokes, label }] = [chosenData()?.key, state];
  if (strokes.length === 0) return;
  update({ strokes: [] });
  edit(() =>
    post("add-example", { data, label, strokes }).catch((error) => {
      if (state.strokes.length === 0) update({ strokes }); // it is not lost
      throw error;
    }),
  );
}

/** @param {File[]} files */
function addPictures(files) {
  const [data, { label }] = [chosenData()?.key, state];
  edit(async () => {
    const problems = [];
    for (const file of files) {
      try {
        await post("add-example", { data, label, picture: (await sendPicture(file)).id });
      } catch (error) {
        problems.push(`${file.name}: ${/** @type {Error} */ (error).message}`);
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

const camera = cameraFace((file) => addPictures([file]), "Each photo goes into the chosen class.");

/** @param {Data} data */
function source({ preparation, classes }) {
  const drawn = preparation === "handwriting";
  /** @param {number[][]} strokes */
  function draw(strokes) {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // or Enter would press it
    update({ strokes });
  }
  const empty = state.strokes.length === 0;
  return el(
    "section",
    { class: "card source" },
    el("h2", {}, `${drawn ? "Draw" : "Photograph"}: ${classes[state.label] ?? ""}`),
    drawn
      ? inkPad(state.strokes, draw, { theme: state.theme })
      : el("div", { class: "lens", "data-keeps": true }),
    div(
      "row",
      drawn && button("Add it", addDrawing, { class: "primary", disabled: empty, title: "Enter" }),
      drawn && button("Clear", () => update({ strokes: [] }), { disabled: empty }),
      chooser("Add files", { accept: PICTURE_TYPES, multiple: true }, addPictures),
    ),
    span(
      "note",
      drawn
        ? "Enter adds it too. Vary them, as different people would."
        : "Vary the angle and the background.",
    ),
  );
}

/** The camera stays one element, since a new one would ask for the camera again. */
export function placeCamera() {
  const lens = page.root.querySelector(".lens");
  if (lens && camera.parentNode !== lens) lens.append(camera);
}

/** @param {Data} data @param {Examples} seen @param {boolean} editable */
function classRows({ key: data, classes }, { total: of, classes: rows }, editable) {
  /** @param {string} question @param {string} value @param {(name: string) => string[]} names */
  async function name(question, value, names) {
    const typed = await ask(question, "OK", { value });
    if (typed !== null) edit(() => post("name-classes", { data, classes: names(typed) }));
  }
  /** @param {string} question @param {string} what @param {number} index */
  async function remove(question, what, index) {
    if ((await ask(question, "Delete")) === null) return;
    if (what === "class") update({ label: 0 });
    edit(() => post("remove-from-data", { data, what, index, of }));
  }
  const lines = rows.map(({ name: title, count, examples }, label) => {
    const pictures = examples.map(([index, src]) => {
      const image = el("img", { src, alt: `An example of ${title}` });
      const question = `Delete this example of “${title}”?`;
      return editable
        ? button(image, () => remove(question, "example", index), { class: "plain", title: "Delete" })
        : image;
    });
    const link = { class: "plain link" };
    const heading = editable
      ? [
          button(title, () => update({ label }), {
            "aria-pressed": String(label === state.label),
            class: "class-name",
          }),
          span("note grow", `${counted(count)} so far`),
          button("Rename", () => name(`Rename “${title}” to`, title, (to) => classes.with(label, to)), link),
          button(
            "Delete",
            () => remove(`Delete “${title}” and its ${count} examples?`, "class", label),
            link,
          ),
        ]
      : [el("b", {}, title), span("note", counted(count))];
    return div("class-row", div("row", ...heading), div("thumbs", ...pictures));
  });
  const more = button("+ Another class", () => name("Name the new class", "", (to) => [...classes, to]));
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

/** @param {Data & {stretched?: boolean, levels?: number[] | null}} data */
export function examples(data) {
  const { key, title, name, preparation, shape, stretched, levels } = data;
  const kept = `kept ${stretched ? "whole " : ""}at ${shapeText(shape)}`;
  const [black, white] = levels?.map((x) => x.toLocaleString("en", { maximumSignificantDigits: 5 })) ?? [];
  const editable = key.startsWith("collected");
  async function discard() {
    if ((await ask(`Delete the data “${title}”? Runs and models made from it stay.`, "Delete")) === null)
      return;
    update({ browsing: false });
    edit(() => post("delete-data", { data: key }));
  }
  return [
    div(
      "row",
      el("h1", {}, title),
      span("note grow", `${preparation === "photo" ? "Photos" : "Drawings"}, ${kept}`),
      !name && button("Delete this data", discard),
      button("Back", () => update({ browsing: false })),
    ),
    levels && span("note", `In its 16-bit or float files, ${black} is black and ${white} is white.`),
    skippedFiles(),
    state.seen &&
      div(editable ? "collector" : "", editable && source(data), classRows(data, state.seen, editable)),
  ];
}
