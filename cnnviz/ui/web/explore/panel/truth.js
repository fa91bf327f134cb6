// The True label tab: a labelled picture, with Grad-CAM for its true class beside that for the answer.

import { job } from "../../common/api/jobs.js";
import { isForControl } from "../../common/controls/player.js";
import { button, div, el, fill, isShown, set, span, write } from "../../common/page/dom.js";
import { pageLink } from "../../common/page/links.js";
import { presenting } from "../../common/page/presenter.js";
import { counted, percent, significant } from "../../common/text/format.js";
import {
  cannotBeRead,
  isDistorted,
  labelled,
  SCENE,
  scene,
  state,
  UNSETTLED,
  update,
  watch,
} from "../state.js";
import { camLayerMenu } from "./menus.js";
import { followMistakes, mistakes, neighbour, place, stepMistakes, watchMistakes } from "./mistakes.js";
import { paintPicture } from "./picture.js";
import { spotlight, spotlightKey } from "./spotlight.js";

/** @import { Claim, Heat, TwoClasses } from "../../generated/replies.js" */

/** @param {number | undefined} index */
const nameOf = (index) => state.network?.classes[index ?? -1] ?? "";

/** Why this tab cannot work, if it cannot. */
export function whyNoTruth() {
  const picture = labelled();
  if (!picture) return "Opening the picture…";
  if (picture.trueClass === null)
    return `This picture's true label is “${picture.label}”, but this model does not have its data set's classes.`;
  return cannotBeRead() ? UNSETTLED : "";
}

/** Over the pad, under the answer. */
export function trueLabelTag() {
  const name = el("b");
  const element = el(
    "div",
    { class: "true-label", "data-testid": "true-label" },
    span("muted", "True: "),
    name,
  );
  watch(["source", "live", "tab", "described"], () => {
    const scan = state.described?.scans.find((each) => each.name === state.source.scan);
    const label = (labelled() ?? scan)?.label;
    element.hidden = label === undefined || state.tab !== "draw";
    write(name, label ?? "");
  });
  return element;
}

/** One class: its probability, and where its evidence lies. @param {"truth" | "rival"} side */
function claimCard(side) {
  const [canvas, light, key, peak] = [
    el("canvas", { class: "heatmap" }),
    spotlight(),
    spotlightKey(),
    span(""),
  ];
  const [role, name, chance, bar, none] = [
    el("h3"),
    el("b", { class: "name" }),
    span("chance"),
    div("bar"),
    span("muted none"),
  ];
  const tile = el("div", { class: "tile picture-tile", role: "img" }, canvas, light.element);
  const meaning = span("muted meaning", "Grad-CAM lights what speaks for it.");
  key.append(peak);
  const about = div("about", role, name, div("odds", div("track", bar), chance), meaning, key, none);
  return {
    element: el("div", { class: `claim ${side}`, "data-testid": side }, div("figure", tile), about),
    /** @param {string} title @param {Claim} claim @param {Heat} picture */
    show(title, { name: words, probability, cam }, picture) {
      paintPicture(canvas, picture);
      const lit = light.show(cam);
      tile.style.setProperty("--aspect", String(picture.width ** 2 / picture.cells[0].length));
      set(tile, "aria-label", `Grad-CAM for ${words}`);
      write(role, title);
      write(name, words);
      name.title = words;
      write(chance, percent(probability));
      bar.style.width = `${100 * probability}%`;
      write(peak, cam ? `(${significant(cam.evidence.limit, 2)})` : "");
      write(none, cam ? "Grad-CAM is zero everywhere." : "This model has no maps for Grad-CAM.");
      [meaning.hidden, key.hidden, none.hidden] = [!lit, !lit, lit];
    },
  };
}

function whereInList() {
  const [{ list }, { among }, at] = [mistakes, state.source, place()];
  if (!list) return "";
  const isCell = among?.true !== undefined && among.predicted !== undefined;
  const count = counted(list.rows.length);
  const noun = isCell && among.true === among.predicted ? "Picture" : "Mistake";
  if (at >= 0) return `${noun} ${counted(at + 1)} of ${count}`;
  return `${list.rows.length ? count : "No"} ${noun.toLowerCase()}${list.rows.length === 1 ? "" : "s"}`;
}

/** What next and previous go through. */
function scopeOfList() {
  const [{ list }, { among }] = [mistakes, state.source];
  if (!list) return "";
  const [truth, answer] = [among?.true, among?.predicted].map((i) => i !== undefined && `“${nameOf(i)}”`);
  const cell = truth || answer ? `${truth || "Others"} read as ${answer || "something else"}, in` : "In";
  const part = { train: "training", validation: "validation", test: "test", all: "", kept: "" }[
    list.part ?? "kept"
  ];
  const data = list.part
    ? `“${list.title}”${part && `, ${part} pictures`}`
    : "the pictures that the run kept";
  return `${cell} ${data}`;
}

function evaluateLink() {
  const [picture, { source, network }, { list }] = [labelled(), state, mistakes];
  if (!picture || picture.data.includes("/")) return ""; // a run's copy, whose data has gone
  const part = source.among?.part ?? list?.part;
  const query = new URLSearchParams({
    model: network?.model ?? "",
    data: picture.data,
    ...(part && { part }),
  });
  for (const key of /** @type {const} */ (["true", "predicted"]))
    if (source.among?.[key] !== undefined) query.set(key, String(source.among[key]));
  return `evaluate?${query}`;
}

function navigation() {
  const steps = [-1, 1].map((by) =>
    button(by < 0 ? "‹ Previous" : "Next ›", () => stepMistakes(by), {
      title: by < 0 ? "Left arrow" : "Right arrow",
      "data-testid": by < 0 ? "previous-mistake" : "next-mistake",
    }),
  );
  const where = el("b", { class: "place", "data-testid": "mistake-place", role: "status" });
  const [scope, way] = [span("muted scope"), span("way")];
  const element = div("navigation", div("row", steps[0], where, steps[1]), followMistakes(), scope);

  function show() {
    // They stay in the tab order with nowhere to go, so that the keyboard keeps its place.
    for (const [i, by] of [-1, 1].entries())
      set(steps[i], "aria-disabled", String(neighbour(by) === undefined));
    write(where, whereInList());
    write(scope, scopeOfList());
    scope.title = scopeOfList();
    const to = evaluateLink();
    const words = state.source.among ? "Back to Evaluate" : "Open in Evaluate";
    if (way.dataset.to !== to + words) fill(way, to && pageLink(to, "link", words));
    way.dataset.to = to + words;
  }
  watch(["source", "network"], show);
  watchMistakes(["list", "coming"], show);

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const clicker = presenting() ? { PageUp: -1, PageDown: 1 }[event.key] : undefined;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? clicker;
    if (!by || !isShown(element) || isForControl(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation(); // the clicker would otherwise step through the layers
    stepMistakes(by);
  }
  addEventListener("keydown", onKey, true);
  return { element, way };
}

/** @param {TwoClasses} found */
const verdictOn = ({ isRight, truth, rival }) =>
  isRight ? `Read rightly as “${truth.name}”` : `“${truth.name}” read as “${rival.name}”`;

export function truth() {
  const [verdict, file] = [el("h2", { "data-testid": "verdict" }), span("muted file")];
  const [cards, { element: steps, way }] = [[claimCard("truth"), claimCard("rival")], navigation()];
  const claims = div("claims", ...cards.map(({ element }) => element));
  /** @type {TwoClasses | null} */
  let found = null;

  // The last result stays until the next has come, so that nothing flickers. It carries its own picture.
  const work = job("two-classes", "Working…", (result, current) => {
    if (!current) return;
    found = result;
    show();
  });
  function show() {
    claims.classList.toggle("awaited", !found);
    element.classList.remove("stale");
    write(verdict, found ? verdictOn(found) : "");
    const isChanged = state.edits.length > 0 || isDistorted();
    write(file, `${isChanged ? "With your changes · " : ""}${labelled()?.name ?? ""}`);
    [verdict.title, file.title] = [verdict.textContent ?? "", file.textContent ?? ""];
    if (!found) return;
    cards[0].show(found.isRight ? "True class, and predicted" : "True class", found.truth, found.picture);
    cards[1].show(found.isRight ? "Runner-up" : "Predicted class", found.rival, found.picture);
  }

  const foot = div("row foot", way, camLayerMenu("Maps at"));
  const element = div("truth-tab", div("summary", verdict, file, steps, work.status, foot), claims);
  let network = state.network;
  watch([...SCENE, "panel", "camLayer", "connected"], () => {
    const isOpen = state.panel === "truth" && state.network && !whyNoTruth();
    if (!isOpen || network !== state.network) {
      [found, network] = [null, state.network];
      work.ask(null);
      show();
    }
    if (isOpen && work.ask({ ...scene(), layer: state.camLayer })) element.classList.add("stale");
  });
  watch(["theme"], () => element.classList.contains("stale") || show());

  // The tab comes back with a mistake after a reload, and goes when another input takes its place.
  if (state.source.among) update({ panel: "truth" });
  let wasLabelled = false;
  watch(["source", "live"], () => {
    if (wasLabelled && !labelled() && state.panel === "truth") update({ panel: "arithmetic" });
    wasLabelled = Boolean(labelled());
  });
  return element;
}
