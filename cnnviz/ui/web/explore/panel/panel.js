// The panel under the network, and its tabs.

import { button, div, el, segmented, write } from "../../common/page/dom.js";
import { embedding, WIDEST_PHONE } from "../../common/page/host.js";
import { inspector } from "../inspector/inspector.js";
import { narrow } from "../network/layout.js";
import {
  cannotBeRead,
  isBlank,
  isDistorted,
  labelled,
  state,
  UNDISTORTED,
  UNSETTLED,
  update,
  watch,
} from "../state.js";
import { teachTab } from "../teach/tab.js";
import { progress, tour } from "../welcome/tour.js";
import { welcome } from "../welcome/welcome.js";
import { distort } from "./distort.js";
import { editor } from "./editor.js";
import { excite, whyNoFeatures } from "./excite.js";
import { probes, whyNoMap } from "./probes.js";
import { trueLabelTag, truth, whyNoTruth } from "./truth.js";
import { why, whyNoEvidence } from "./why.js";

const TABS = {
  welcome: "Start here",
  truth: "True label",
  arithmetic: "Arithmetic",
  edit: "Edit filters",
  distort: "Move the input",
  why: "Why?",
  probes: "Data map",
  excite: "What excites it",
  teach: "Teach it",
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

/** Why each tab cannot work, if it cannot. @type {Record<string, () => string>} */
const WHY_NOT = {
  edit: () => (state.filter ? "" : "This model has no filters to edit."),
  distort: () => (cannotBeRead() ? UNSETTLED : isBlank() ? "Draw something first." : ""),
  truth: whyNoTruth,
  why: whyNoEvidence,
  probes: whyNoMap,
  excite: whyNoFeatures,
  teach: () =>
    embedding ? "Teaching keeps your pictures, so it needs the full app. Choose “Open in cnnviz”." : "",
};

const lowWindow = matchMedia(`(min-width: ${WIDEST_PHONE + 1}px) and (max-height: 659px)`);

/** The point of these tabs is to watch them while drawing, so they and the pad must both be in view. @param {HTMLElement} root */
function keepBesidePad(root) {
  watch(["panel"], () => {
    if (state.panel !== "probes" && state.panel !== "excite") return;
    if (lowWindow.matches) update({ enlarged: true });
    if (narrow.matches) root.querySelector(".surface")?.scrollIntoView({ block: "start" });
  });
}

function enlargeButton() {
  const element = button("Enlarge", () => update({ enlarged: !state.enlarged }), { class: "enlarge" });
  watch(["panel", "enlarged"], () => {
    element.hidden = !["truth", "why", "probes", "excite"].includes(state.panel);
    element.textContent = state.enlarged ? "Show the network" : "Enlarge";
    if (element.hidden) update({ enlarged: false });
  });
  return element;
}

/** @param {HTMLElement} root */
export function panel(root) {
  const tabs = segmented("Panel", TABS, (tab) => {
    // A link's tab opens once its network has arrived, and must not undo a choice made meanwhile.
    update({ link: state.link && { ...state.link, tab: tab === "welcome" ? null : tab } });
    update({ panel: tab === "welcome" && progress.state.underWay ? "tour" : tab });
    element.classList.toggle("raised", tab !== "welcome");
    if (tab === "welcome") element.scrollIntoView({ block: "nearest" }); // on a phone, it is under the pad
  });
  const { element: arithmetic, controls, player } = inspector();
  const reason = el("p", { class: "empty", "data-testid": "why-not" });
  const others = {
    edit: editor(),
    distort: distort(),
    why: why(),
    probes: probes(),
    excite: excite(),
    teach: embedding ? div("") : teachTab(),
    truth: truth(),
  };
  const bodies = new Map(Object.entries(others).map(([tab, body]) => [tab, div("scroll", body)]));
  bodies.set("arithmetic", arithmetic).set("welcome", welcome()).set("tour", tour(root));
  const element = el(
    "section",
    { class: "panel", "data-view": "The inspector", "aria-label": "Inspector and experiments" },
    div("row toolbar", tabs.element, resetButton(), enlargeButton(), controls),
    reason,
    ...bodies.values(),
  );

  const tabButton = (/** @type {string} */ tab) => tabs.element.querySelector(`[data-option="${tab}"]`);
  const introduces = () => state.panel === "welcome" || state.panel === "tour";
  root.querySelector(".surface")?.append(trueLabelTag());
  watch(["panel", "source", "live", "network", "filter", "edits"], () => {
    // There is room for only one of these two.
    const hasTruth = state.panel === "truth" || Boolean(labelled());
    tabButton("truth")?.toggleAttribute("hidden", !hasTruth);
    tabButton("welcome")?.toggleAttribute("hidden", hasTruth && !introduces());
    tabs.show(state.panel === "tour" ? "welcome" : state.panel);
    const whyNot = state.network ? (WHY_NOT[state.panel]?.() ?? "") : "";
    write(reason, whyNot);
    reason.hidden = !whyNot;
    for (const [tab, body] of bodies) body.hidden = tab !== state.panel || Boolean(whyNot);
    player.hidden = state.panel !== "arithmetic";
    controls.hidden = player.hidden && state.panel !== "welcome";
  });
  watch(["panel", "pinned", "trail", "filter"], () => {
    element.classList.toggle("introduces", introduces());
    element.classList.toggle("raised", !introduces() && (state.pinned || state.panel !== "arithmetic"));
  });
  keepBesidePad(root);
  element.prepend(
    button("Hide this panel", () => element.classList.remove("raised"), { class: "plain link lower" }),
  );
  return element;
}
