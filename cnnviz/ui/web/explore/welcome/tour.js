// The tour: one stop at a time, on the live picture. The server writes its words, from the trace.

import { job } from "../../common/api/jobs.js";
import { isForControl } from "../../common/controls/player.js";
import { button, div, el, fill, isShown, span, write } from "../../common/page/dom.js";
import { pageLink } from "../../common/page/links.js";
import { presenting } from "../../common/page/presenter.js";
import { createStore } from "../../common/page/store.js";
import { counted, shapeText } from "../../common/text/format.js";
import { folding } from "../network/blocks.js";
import { narrow } from "../network/layout.js";
import {
  cannotBeRead,
  classesOf,
  layerOf,
  need,
  SCENE,
  scene,
  state,
  subject,
  update,
  watch,
} from "../state.js";
import { classPreview, goesByBlock, MOST_CLASSES, preview } from "./preview.js";

/** @import { TourStop } from "../../generated/replies.js" */

const MAPS_SHOWN = 4;

/** A tour is under way until it is skipped or closed. It keeps its place while another tab is open. */
export const progress = createStore({ underWay: false });

/** Outline the map that a stop names, if the picture shows it. @param {HTMLElement} root @param {TourStop | undefined} stop */
function markStrongest(root, stop) {
  const { layer = "", index = -1 } = stop?.strongest ?? {};
  const tile =
    stop && root.querySelector(`.network [data-layer="${CSS.escape(layer)}"][data-channel="${index}"]`);
  for (const old of root.querySelectorAll(".network .strongest"))
    if (old !== tile) old.classList.remove("strongest");
  tile?.classList.add("strongest");
  tile?.setAttribute("data-number", String(index + 1));
}

/** Light the columns that a stop is about. The style sheet dims the rest. @param {HTMLElement} root @param {TourStop | undefined} stop */
function spotlight(root, stop) {
  const names = state.network?.layers.map(({ name }) => name) ?? [];
  const selectors = (stop?.layers ?? []).map((name) =>
    name === "input"
      ? ".seen .row > .tile"
      : `.network .column[data-position="${names.indexOf(name)}"], [data-part="${CSS.escape(name)}"]`,
  );
  const lit = selectors.flatMap((selector) => [...root.querySelectorAll(selector)]);
  for (const old of root.querySelectorAll(".toured")) old.classList.remove("toured");
  for (const each of lit) each.classList.add("toured");
  root.classList.toggle("touring", selectors.length > 0);
  root.classList.toggle("touring-input", stop?.layers[0] === "input");
  markStrongest(root, stop);
  return lit;
}

/** @param {HTMLElement} root */
export function tour(root) {
  /** @type {TourStop[]} */
  let stops = [];
  let at = 0;
  /** @type {ReturnType<typeof preview | typeof classPreview>[]} */
  let previews = [];
  const current = () => (state.panel === "tour" ? stops[at] : undefined);
  /** What the stops are of, and what the pictures are of. */
  let [toured, pictured] = ["", ""];
  function leave() {
    if (state.penDown) return;
    at = 0;
    progress.update({ underWay: false });
    update({ panel: "welcome" });
  }

  const [count, title, why] = [span("muted"), el("h2"), el("p", { class: "lead" })];
  const [changed, footnote] = [
    el("p", { class: "changed", "data-testid": "changed" }),
    el("p", { class: "muted" }),
  ];
  const pictures = div("before-after");
  const back = button("‹ Back", () => go(-1), { "aria-label": "Back", title: "Left arrow" });
  const next = button("Next ›", () => go(1), {
    class: "primary",
    "aria-label": "Next",
    title: "Right arrow",
  });
  const lessons = pageLink("lessons", "primary", "Go to the lessons ›");
  const skip = button("Skip the tour", leave, { class: "plain link", title: "Escape" });
  const again = button("Start again", () => go(-at), { class: "plain link" });
  const work = job("tour", "Working…", (result, isCurrent) => {
    if (!isCurrent) return;
    const isFirst = stops.length === 0;
    stops = result;
    changed.classList.remove("stale");
    if (isFirst) arrive();
    else {
      say();
      showPictures();
      markStrongest(root, current());
    }
  });
  const element = el(
    "div",
    { class: "tour", "data-testid": "tour" },
    el("div", { class: "words", "aria-live": "polite" }, div("row", title, count), why, changed, footnote),
    pictures,
    div("row onward", back, next, lessons, skip, again, work.status),
  );

  function say() {
    const [stop, isLast] = [current(), at === stops.length - 1];
    write(count, stop ? `${at + 1} of ${stops.length}` : "");
    write(title, stop?.title ?? "The tour");
    write(why, stop?.why ?? "");
    write(
      changed,
      state.live && stop?.layers.length ? "Freeze the video to see the numbers." : (stop?.changed ?? ""),
    );
    const isSample = stop && at === 0 && state.source.sample && !state.source.picture;
    write(
      footnote,
      isSample ? "This is a sample. Draw over it, and the tour will follow." : (stop?.credit ?? ""),
    );
    write(skip, isLast ? "Close the tour" : "Skip the tour");
    // A control that goes away hands on the focus, or the keyboard would start again from the top.
    const focused = document.activeElement;
    [back.disabled, next.hidden, lessons.hidden] = [at === 0, isLast, !isLast];
    again.hidden = at === 0;
    if (isLast && focused === next) lessons.focus({ preventScroll: true });
    if ((!isLast && focused === lessons) || (at === 0 && (focused === back || focused === again)))
      next.focus({ preventScroll: true });
  }

  /** What goes into the stop's layers, and what comes out. */
  function showPictures() {
    const { network } = state;
    const { shown = [], strongest } = current() ?? {};
    const wanted = JSON.stringify([toured, shown, strongest]);
    if (!network || wanted === pictured) return;
    pictured = wanted;
    const layers = shown.map((name) => layerOf(network, name));
    previews = layers.map((layer) =>
      network.task === "classes" && classesOf(network, layer).length
        ? classPreview(layer)
        : preview(layer, MAPS_SHOWN, layer.name === strongest?.layer ? strongest.index : undefined),
    );
    const figures = layers.map(({ label, shape }, i) => {
      const some = previews[i].element.querySelectorAll("[data-layer]").length > MOST_CLASSES;
      const size = some ? `top ${MOST_CLASSES} of ${counted(shape[0])}` : shapeText(shape);
      return div("", previews[i].element, el("b", {}, label), span("muted", size));
    });
    fill(pictures, ...figures.flatMap((figure, i) => [i > 0 && span("arrow", "→"), figure]));
    if (previews.length || state.views.tour?.length)
      need(
        "tour",
        previews.flatMap(({ views }) => views),
      );
    for (const each of previews) each.paint();
  }

  function arrive() {
    say();
    showPictures();
    const lit = spotlight(root, current());
    if (!current() || state.penDown) return;
    // The first stop invites a drawing, so a phone shows the whole pad over its words.
    if (narrow.matches && at === 0) root.querySelector(".surface")?.scrollIntoView({ block: "start" });
    else {
      if (!narrow.matches) lit.at(-1)?.scrollIntoView({ block: "nearest", inline: "nearest" });
      element.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {number} by */
  function go(by) {
    if (!stops[at + by] || state.penDown) return; // a stop of another height could move the pad
    at += by;
    arrive();
  }

  let wasOpen = false;
  /** It resumes where it was left. Another network, or the same one folded, has other stops. */
  function openOrClose() {
    const { panel, network } = state;
    const isOpen = panel === "tour";
    const wanted = JSON.stringify([network?.model, network?.stamp, goesByBlock()]);
    if (isOpen === wasOpen && wanted === toured) return;
    const opens = isOpen && !wasOpen;
    if (wanted !== toured) at = 0;
    [toured, stops, wasOpen] = [wanted, [], isOpen];
    work.ask(null);
    arrive();
    if (!isOpen) return;
    progress.update({ underWay: true });
    update({ block: null });
    if (opens) queueMicrotask(() => next.focus({ preventScroll: true })); // once the panel shows it
  }

  // The pictures follow the pen. The sentence waits for it to lift, and dims until then.
  function follow() {
    openOrClose();
    if (state.panel !== "tour" || !state.network) return;
    const input = cannotBeRead() || state.live ? subject() : scene();
    if (state.penDown || work.ask({ ...input, byBlock: goesByBlock() })) changed.classList.add("stale");
    if (state.penDown) work.ask(null); // so that it is asked again, even if the stroke changes nothing
  }
  watch([...SCENE, "panel", "penDown"], follow);
  folding.watch(["chosen", "fits"], follow);
  watch(["views"], () => current() && spotlight(root, current())); // the columns have been made again
  watch(["frame", "theme"], () => {
    for (const each of previews) each.paint();
    if (current()) markStrongest(root, current()); // a wide layer may show other maps now
  });

  // Before anyone else hears of it, since a clicker would otherwise step through the arithmetic.
  addEventListener(
    "keydown",
    (event) => {
      const clicker = presenting() ? { PageUp: -1, PageDown: 1 }[event.key] : undefined;
      const by = clicker ?? { ArrowLeft: -1, ArrowRight: 1, Escape: 0 }[event.key];
      if (by === undefined || !isShown(element) || (!clicker && isForControl(event))) return;
      if (document.querySelector("dialog[open]")) return;
      event.preventDefault();
      event.stopPropagation();
      if (by) go(by);
      else leave();
    },
    true,
  );
  return element;
}
