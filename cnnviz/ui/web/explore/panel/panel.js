// The panel under the network, and its tabs.

import { button, div, el, segmented, span, write } from "../../common/page/dom.js";
import { openSample } from "../input/gallery.js";
import { inspector } from "../inspector/inspector.js";
import { select } from "../inspector/selection.js";
import {
  cannotBeRead,
  isBlank,
  isDistorted,
  layerOf,
  state,
  UNDISTORTED,
  UNSETTLED,
  update,
  watch,
} from "../state.js";
import { distort } from "./distort.js";
import { editor } from "./editor.js";
import { excite } from "./excite.js";
import { probes } from "./probes.js";
import { why } from "./why.js";

const TABS = {
  arithmetic: "Arithmetic",
  edit: "Edit filters",
  distort: "Move the input",
  why: "Why?",
  probes: "Probes",
  excite: "What excites it",
};

/** Always in view while an experiment is on, so that nobody takes its numbers for the stored model's. */
function resetButton() {
  const reset = button("Reset", () => update({ edits: [], distortion: UNDISTORTED }), {
    class: "primary",
    title: "Undo every edit, and put the input back",
    "data-testid": "reset",
  });
  watch(["edits", "distortion"], () => {
    reset.hidden = state.edits.length === 0 && !isDistorted();
  });
  return reset;
}

/** Why the open tab has nothing to show, if it has not. */
function whyEmpty() {
  const { panel, filter, edits } = state;
  if ((cannotBeRead() || isBlank()) && ["distort", "why", "probes"].includes(panel))
    return cannotBeRead() ? UNSETTLED : "Draw something first.";
  const off = edits.some((edit) => edit.off && edit.layer === filter?.layer && edit.filter === filter.index);
  return off && panel === "excite" ? "This map is switched off, so nothing excites it." : "";
}

export function panel() {
  const tabs = segmented("Panel", TABS, (tab) => update({ panel: tab }));
  const { element: arithmetic, controls } = inspector();
  const hint = span("muted");
  watch(["panel", "source", "network", "filter", "edits"], () => write(hint, whyEmpty()));
  const others = { edit: editor(), distort: distort(), why: why(), probes: probes(), excite: excite() };
  const bodies = new Map(Object.entries(others).map(([tab, body]) => [tab, div("scroll", body)]));
  bodies.set("arithmetic", arithmetic);
  const element = el(
    "section",
    { class: "panel", "data-view": "The inspector", "aria-label": "Inspector and experiments" },
    div("row toolbar", tabs.element, resetButton(), hint, controls),
    ...bodies.values(),
  );

  watch(["panel"], () => {
    tabs.show(state.panel);
    for (const [tab, body] of bodies) body.hidden = tab !== state.panel;
    controls.hidden = state.panel !== "arithmetic";
  });
  watch(["panel", "pinned", "trail", "filter"], () => {
    element.classList.toggle("raised", state.pinned || state.panel !== "arithmetic");
  });
  element.prepend(
    button("Hide this panel", () => element.classList.remove("raised"), { class: "plain link lower" }),
  );
  watch(["network"], () => {
    const { network, filter } = state;
    /** @type {Record<string, unknown>} */
    const offered = { edit: filter, excite: filter, why: network?.classes.length, probes: network?.hasData };
    for (const tab of tabs.element.querySelectorAll("button")) {
      const name = tab.dataset.option ?? "";
      tab.hidden = name in offered && !offered[name];
      if (tab.hidden && name === state.panel) update({ panel: "arithmetic" });
    }
  });
  watch(["network", "link"], () => {
    const { network, model, link } = state;
    if (!link || network?.model !== model) return;
    const offered = tabs.element.querySelector(`[data-option="${CSS.escape(link.tab ?? "")}"]:not([hidden])`);
    update({ link: null, panel: offered ? /** @type {keyof typeof TABS} */ (link.tab) : "arithmetic" });
    if (link.sample) openSample(link.sample, link.turn);
    if (!link.layer || !["input", ...network.layers.map(({ name }) => name)].includes(link.layer)) return;
    const { shape } = layerOf(network, link.layer);
    const exists =
      link.index?.length === shape.length &&
      link.index.every((i, axis) => Number.isInteger(i) && i >= 0 && i < shape[axis]);
    select({ layer: link.layer, index: exists ? link.index : undefined }, { pinned: true });
  });
  return element;
}
