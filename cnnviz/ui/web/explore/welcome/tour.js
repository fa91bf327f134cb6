// The tour: one stop at a time, on the live picture. The server writes its words, from the trace.

import { job } from "../../common/api/jobs.js";
import { isForControl } from "../../common/controls/player.js";
import { button, div, el, fill, isShown, span, write } from "../../common/page/dom.js";
import { pageLink } from "../../common/page/links.js";
import { presenting } from "../../common/page/presenter.js";
import { shapeText } from "../../common/text/format.js";
import { folding } from "../network/blocks.js";
import { narrow } from "../network/layout.js";
import { cannotBeRead, layerOf, need, SCENE, scene, state, subject, update, watch } from "../state.js";
import { goesByBlock, preview } from "./preview.js";

/** @import { TourStop } from "../../generated/replies.js" */

const MAPS_SHOWN = 4;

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
  return lit;
}

/** @param {HTMLElement} root */
export function tour(root) {
  /** @type {TourStop[]} */
  let stops = [];
  let at = 0;
  /** @type {ReturnType<typeof preview>[]} */
  let previews = [];
  const current = () => (state.panel === "tour" ? stops[at] : undefined);
  const leave = () => update({ panel: "welcome" });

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
  const work = job("tour", "Working…", (result, isCurrent) => {
    if (!isCurrent) return;
    const isFirst = stops.length === 0;
    stops = result;
    changed.classList.remove("stale");
    if (isFirst) arrive();
    else say();
  });
  const element = el(
    "div",
    { class: "tour", "data-testid": "tour" },
    el("div", { class: "words", "aria-live": "polite" }, div("row", title, count), why, changed, footnote),
    pictures,
    div("row onward", back, next, lessons, skip, work.status),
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
      isSample ? "This is a sample. Draw your own over it, and the tour will follow." : (stop?.credit ?? ""),
    );
    write(skip, isLast ? "Close the tour" : "Skip the tour");
    // A control that goes away hands on the focus, or the keyboard would start again from the top.
    const focused = document.activeElement;
    [back.disabled, next.hidden, lessons.hidden] = [at === 0, isLast, !isLast];
    if (isLast && focused === next) lessons.focus({ preventScroll: true });
    if ((!isLast && focused === lessons) || (at === 0 && focused === back))
      next.focus({ preventScroll: true });
  }

  /** What goes into the stop's layers, and what comes out. */
  function showPictures() {
    const { network } = state;
    const layers = network ? (current()?.shown ?? []).map((name) => layerOf(network, name)) : [];
    previews = layers.map((layer) => preview(layer, MAPS_SHOWN));
    const figures = layers.map(({ label, shape }, i) =>
      div("", previews[i].element, el("b", {}, label), span("muted", shapeText(shape))),
    );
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
    if (!current()) return;
    // The first stop invites a drawing, so a phone keeps as much of the pad in view as it can.
    if (narrow.matches && at === 0) root.scrollIntoView({ block: "start" });
    const inView = !narrow.matches ? lit.at(-1) : at === 0 ? footnote.parentElement : element;
    inView?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {number} by */
  function go(by) {
    if (!stops[at + by]) return;
    at += by;
    arrive();
  }

  let toured = "";
  /** Another network, or the same one folded, has other stops. */
  function startAfresh() {
    const { panel, network } = state;
    const wanted = panel === "tour" ? JSON.stringify([network?.model, network?.stamp, goesByBlock()]) : "";
    if (wanted === toured) return;
    const opens = !toured;
    [toured, stops, at] = [wanted, [], 0];
    work.ask(null);
    arrive();
    if (wanted) update({ block: null });
    if (opens) queueMicrotask(() => next.focus({ preventScroll: true })); // once the panel shows it
  }

  // The pictures follow the pen. The sentence waits for it to lift, and dims until then.
  function follow() {
    startAfresh();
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
