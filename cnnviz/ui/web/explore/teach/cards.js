// A card for each class: its name, how sure the network is of it now, its recordings, and the button.

import { ask } from "../../common/controls/dialog.js";
import { button, div, el, set, span, write } from "../../common/page/dom.js";
import { refill } from "../../common/page/morph.js";
import { percent } from "../../common/text/format.js";
import { MAX_TAUGHT_CLASSES, MAX_TITLE_LENGTH, THUMBNAILS } from "../../generated/limits.js";
import { state, watch } from "../state.js";
import { addClass, removeClass, removeRecording, renameClass } from "./collection.js";
import { discard, isPressKey, press, release, save } from "./recorder.js";
import { canRecord, framesIn, isStray, teaching, updateTeaching, watchTeaching } from "./state.js";

/** @import { RecordedClass, ShownRecording } from "../../generated/replies.js" */
/** @import { Child } from "../../common/page/dom.js" */
/** @import { Take } from "./state.js" */

const HELD_OUT = { train: "", validation: "Validation", test: "Test" };
const RECORD = { train: "Hold to record", validation: "Hold to validate", test: "Hold to test" };

/** @param {number} count */
const frameCount = (count) => `${count} frame${count === 1 ? "" : "s"}`;

/** @param {string} label @param {() => void} onclick @param {boolean} [disabled] */
const cross = (label, onclick, disabled) =>
  button("×", (event) => event.detail < 2 && onclick(), {
    class: "plain cross",
    title: label,
    "aria-label": label,
    disabled,
  });

/** @param {string} question @param {() => void} remove */
const askingFirst = (question, remove) => async () => (await ask(question, "Delete")) !== null && remove();

/** @param {string} className @param {string[]} pictures @param {Child[]} rest */
const strip = (className, pictures, ...rest) =>
  el(
    "li",
    { class: `recording ${className}` },
    div("film", ...pictures.map((src) => el("img", { src, alt: "", draggable: "false" }))),
    ...rest,
  );

/** @param {ShownRecording} recording @param {string} name */
function savedStrip({ id, split, count, thumbnails }, name) {
  const score = teaching.taught?.scores.find(
    (x) => x.recording === id && x.name === name && x.split === split,
  );
  return strip(
    split,
    thumbnails,
    span(
      "tally",
      split !== "train" && el("b", {}, HELD_OUT[split]),
      score ? `${score.right} of ${score.count} right` : frameCount(count),
    ),
    // Pictures that were added one by one are deleted there too, on the Train page.
    id > 0 &&
      cross(
        `Delete this recording of “${name}”`,
        askingFirst(`Delete this recording of “${name}”, with its ${frameCount(count)}?`, () =>
          removeRecording(id),
        ),
      ),
  );
}

/** @param {Take} take @param {string} name Of the class that it is shown in. */
const unsavedStrip = (take, name) =>
  strip(
    "unsaved",
    take.frames.slice(-THUMBNAILS),
    take.failed
      ? button(isStray(take) ? "Save here" : "Save again", (event) => event.detail < 2 && save(take, name), {
          class: "plain link",
        })
      : span("tally", frameCount(take.frames.length)),
    take.failed &&
      cross(
        "Discard this recording",
        askingFirst("Delete this recording, which has not been saved?", () => discard(take)),
      ),
  );

/** @param {string} name */
function nameBox(name) {
  /** @param {Event} event */
  function onchange(event) {
    const box = /** @type {HTMLInputElement} */ (event.target);
    const to = box.value.trim().replace(/\s+/g, " ");
    const isTaken = teaching.classes.some(
      (x) => x.name !== name && x.name.toLowerCase() === to.toLowerCase(),
    );
    box.value = to && !isTaken ? to : name;
    if (isTaken) updateTeaching({ problem: "Each class needs a name of its own." });
    else if (box.value !== name) renameClass(name, to);
  }
  return el("input", {
    type: "text",
    value: teaching.renaming.get(name) ?? name,
    maxlength: MAX_TITLE_LENGTH,
    "aria-label": "The class's name",
    autocomplete: "off",
    onchange,
    onkeydown: (/** @type {KeyboardEvent} */ event) => event.stopPropagation(), // letters are no shortcuts here
    onfocus: (/** @type {FocusEvent} */ { target }) => /** @type {HTMLInputElement} */ (target).select(),
  });
}

/** @param {string} name @param {boolean} held */
function recordButton(name, held) {
  const words = held ? "Recording…" : RECORD[teaching.split];
  return el(
    "button",
    {
      type: "button",
      class: `record${held ? " held" : ""}`,
      "aria-label": `${words}: ${name}`,
      "data-testid": "record",
      disabled: !canRecord(),
      onpointerdown(/** @type {PointerEvent} */ event) {
        if (event.button !== 0 || !canRecord()) return;
        const own = /** @type {HTMLElement} */ (event.currentTarget);
        own.focus({ preventScroll: true }); // a typed name takes effect, so `name` may now be the old one
        press(own.parentElement?.dataset.name ?? name);
      },
      onkeydown(/** @type {KeyboardEvent} */ event) {
        if (!isPressKey(event.key)) return;
        event.preventDefault();
        event.stopPropagation();
        if (!event.repeat) press(name);
      },
      onkeyup: (/** @type {KeyboardEvent} */ event) => isPressKey(event.key) && event.preventDefault(),
      // A screen reader or a voice can only click.
      onclick(/** @type {MouseEvent} */ event) {
        if (event.detail > 0) return;
        press(name);
        release();
      },
      oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
    },
    words,
  );
}

/** @param {RecordedClass} each */
function card(each) {
  const { name, recordings } = each;
  const [takes, count] = [
    teaching.takes.filter((take) => take.name === name || isStray(take)),
    framesIn(each),
  ];
  const held = takes.some((take) => take.held);
  const removeNow = () => removeClass(name, count);
  const remove = count ? askingFirst(`Delete “${name}” and its ${frameCount(count)}?`, removeNow) : removeNow;
  const strips = [
    ...recordings.map((x) => savedStrip(x, name)),
    ...takes.map((x) => unsavedStrip(x, name)),
  ].reverse();
  return el(
    "section",
    {
      class: "class-card",
      "data-testid": "class",
      "data-name": name,
      "data-frames": count,
      "aria-label": name,
    },
    // In the order of the Tab key: from the name to the button, and only then to what deletes.
    nameBox(name),
    span("chance"),
    div("meter", div("")),
    recordButton(name, held),
    el("ul", { class: "recordings" }, ...strips),
    teaching.classes.length > 2 && cross(`Delete the class “${name}”`, remove, takes.length > 0),
  );
}

/** With each frame of video. @param {Element} cards */
function showChances(cards) {
  const { network, frame } = state;
  const prediction = network?.model === teaching.taught?.model ? frame?.prediction : undefined;
  for (const [place, each] of teaching.classes.entries()) {
    const [number, own] = [network?.classes.indexOf(each.name) ?? -1, cards.children[place]];
    const isLearnt = framesIn(each, "train") > 0;
    const chance = isLearnt ? prediction?.probabilities[prediction.classes.indexOf(number)] : undefined;
    const [words, bar] = [own.querySelector(".chance"), own.querySelector(".meter div")];
    if (words) write(words, chance === undefined ? "" : percent(chance));
    if (bar) set(bar, "style", `scale: ${chance ?? 0} 1`);
    own.classList.toggle("best", prediction?.best === number);
  }
}

export function classCards() {
  const element = div("class-cards");
  function add() {
    updateTeaching({ split: "train" }); // it has to be learnt before it can be tested
    addClass();
    element.children[teaching.classes.length - 1].querySelector("input")?.focus();
  }

  watchTeaching(["classes", "renaming", "takes", "taught", "split", "offered", "start"], () => {
    const { classes, offered } = teaching;
    const more = button("+", (event) => event.detail < 2 && add(), {
      class: "another",
      title: "Add a class",
      "aria-label": "Add a class",
      disabled: !offered,
    });
    refill(element, ...classes.map(card), classes.length < MAX_TAUGHT_CLASSES && more);
    element.classList.toggle("untaught", !teaching.taught);
    showChances(element);
  });
  watch(["frame"], () => state.panel === "teach" && showChances(element));
  return element;
}
