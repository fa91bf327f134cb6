// The whole network, laid out from its description and repainted with each frame.

import { ignoreSecondClicks } from "../../common/controls/clicks.js";
import { isForControl } from "../../common/controls/player.js";
import { div, el, isShown, rem, set, typeScale } from "../../common/page/dom.js";
import { presenting } from "../../common/page/presenter.js";
import { DEEP } from "../../generated/limits.js";
import { need, state, update, watch } from "../state.js";
import { folding, isFolded } from "./blocks.js";
import { choices } from "./choices.js";
import { folded } from "./folded.js";
import { everyLayer, everyLayerFits } from "./layers.js";
import { narrow, observeAfresh } from "./layout.js";
import { includeChosen } from "./maps.js";
import { minimap } from "./minimap.js";

/** @import { Column } from "./columns.js" */

/**
 * @typedef {object} Picture One way to draw the network.
 * @property {HTMLElement} stage
 * @property {Column[]} columns
 * @property {Map<string, HTMLElement> | null} scrollsOver Each layer's column by name, if they do not all fit.
 * @property {(near: Set<Element>) => void} join Draws the lines between columns, once they are in the page.
 */

const MOST_EXPORTED = 200; // layers

export function networkView() {
  /** @type {Picture} */
  let picture = { stage: div("stage"), columns: [], scrollsOver: null, join() {} };
  const [device, menus] = [div("device muted"), choices()];
  const element = el(
    "section",
    { class: "network", "aria-label": "The network, layer by layer" },
    picture.stage,
    menus.element,
    device,
  );
  ignoreSecondClicks(element, ":not(.opens)");
  /** @type {ReturnType<typeof minimap> | null} */
  let map = null;
  let laidOutFor = "";
  const resized = new ResizeObserver(() => requestAnimationFrame(layOut));

  // Of a network that scrolls, only the columns on or near the screen are filled in and asked for.
  /** @type {Set<Element>} */
  const near = new Set();
  /** @type {Set<Column>} */
  let filled = new Set();

  const askForViews = () =>
    need(
      "network",
      [...filled].flatMap(({ view }) => view ?? []),
    );

  function fillNear() {
    // On a phone, an export takes the whole scroll.
    const exporting = narrow.matches && element.dataset.view && document.querySelector("dialog.exports");
    const wanted = new Set(picture.columns.filter(({ body }) => exporting || near.has(body)));
    for (const column of picture.columns)
      if (wanted.has(column) !== filled.has(column)) column.setNear?.(wanted.has(column));
    filled = wanted;
    paint();
    picture.join(near);
    askForViews();
  }
  const nearby = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) near[isIntersecting ? "add" : "delete"](target);
      fillNear();
    },
    /** @type {IntersectionObserverInit} */ ({ rootMargin: "400px", scrollMargin: "400px" }),
  );

  function paint() {
    for (const column of filled) column.paint();
  }

  /** A button that opens or closes a block is made afresh, and the keyboard's place must not be lost. @param {Element | null} old @param {string} wasOpen A block's name. */
  function refocus(old, wasOpen) {
    if (!(old instanceof HTMLElement)) return;
    const find = (/** @type {string} */ name) => element.querySelector(`[data-opens="${CSS.escape(name)}"]`);
    const fresh = old.isConnected
      ? old
      : (find(old.dataset.opens ?? "") ?? element.querySelector(".inside .close") ?? find(wasOpen));
    if (fresh instanceof HTMLElement) fresh.focus({ preventScroll: true });
  }

  /** While it is hidden it asks for nothing, since its columns may be those of an earlier model. */
  function putAway() {
    if (!laidOutFor) return;
    [laidOutFor, picture] = ["", { ...picture, columns: [], join() {} }];
    nearby.disconnect();
    fillNear();
    observeAfresh(resized, element);
  }

  function layOut() {
    const { network } = state;
    const scale = typeScale();
    const width = (element.clientWidth - 4) / scale;
    const height = narrow.matches ? 0 : element.offsetHeight / scale;
    if (!network) return;
    if (width <= 0) return putAway();
    folding.update({ fits: network.layers.length <= DEEP && everyLayerFits(network, width, height) });
    const shape = [network.model, network.stamp, network.input.shape, isFolded() && [state.block]];
    const wanted = JSON.stringify([shape, width, height, presenting()]);
    if (wanted === laidOutFor) return;
    laidOutFor = wanted;
    const scrolled = element.dataset.model === network.model && element.scrollLeft / element.scrollWidth;
    element.dataset.model = network.model;

    const [old, focused] = [picture.stage, element.querySelector(":focus")];
    picture = (isFolded() ? folded : everyLayer)(network, width, height);
    const { stage, columns, scrollsOver } = picture;
    old.replaceWith(stage);
    element.classList.toggle("deep", Boolean(scrollsOver));
    // One under another, so many layers would not make a picture that anyone could open.
    if (narrow.matches && scrollsOver && network.layers.length > MOST_EXPORTED) delete element.dataset.view;
    else element.dataset.view = "The network";
    element.style.setProperty("--width", rem(width));
    includeChosen(columns);
    stage.classList.toggle("top-five", network.classesShown < network.classes.length / 2);
    device.textContent = `PyTorch on ${network.device}`;
    map?.remove();
    map = scrollsOver && minimap(network.layers, scrollsOver, element);
    if (map) element.prepend(map.element);
    menus.place(map?.element ?? stage.querySelector(".bar-of-choices") ?? element, columns);
    refocus(focused, old.querySelector(".block.open")?.getAttribute("data-block") ?? "");
    if (scrollsOver && !narrow.matches && scrolled) element.scrollLeft = scrolled * element.scrollWidth;
    if (state.pinned && !narrow.matches)
      [...stage.querySelectorAll(`[data-column="${CSS.escape(state.cell?.layer ?? "")}"]`)]
        .at(-1)
        ?.scrollIntoView({ block: "nearest", inline: "center" });
    nearby.disconnect();
    near.clear();
    for (const { body, view } of columns) {
      if (scrollsOver && view) nearby.observe(body);
      else near.add(body);
    }
    fillNear();
  }

  watch(["network", "block"], layOut);
  // On a phone, a block that a link opens is far below the pad.
  watch(["block"], () => {
    const open = narrow.matches && element.querySelector(".block.open");
    const top = open ? open.getBoundingClientRect().top : 0;
    if (open && (top < 0 || top > 0.8 * innerHeight)) open.scrollIntoView({ block: "start" });
  });
  folding.watch(["chosen"], layOut);
  watch(["mapsFor"], askForViews);
  watch(["cell", "edits", "filter", "panel"], () => includeChosen(picture.columns) && askForViews());
  watch(["frame", "theme", "edits", "trueClass"], paint);
  watch(["frame", "views", "penDown"], () => {
    const { frame, views, penDown } = state;
    const waiting = frame && !penDown && views.network?.some((view) => !frame.maps.has(view));
    set(element, "aria-busy", String(Boolean(waiting)));
  });
  // Heard first, since the same key lets go of a pinned cell.
  addEventListener(
    "keydown",
    (event) => {
      const isFree = !state.pinned && state.panel !== "tour" && !document.querySelector("dialog[open]");
      if (event.key === "Escape" && isFree && isShown(element) && !isForControl(event))
        update({ block: null });
    },
    true,
  );
  addEventListener("exports-toggled", fillNear);
  resized.observe(element);
  return element;
}
