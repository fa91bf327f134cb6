// The tab of what excites a filter: real patches, and an input made for it.

import { job } from "../../common/api/jobs.js";
import { div, el, fill, span } from "../../common/page/dom.js";
import { fixed } from "../../common/text/format.js";
import { state, subject, watch } from "../state.js";
import { filterMenus } from "./menus.js";
import { pictureTile } from "./picture.js";

/** @import { Excitement } from "../../generated/replies.js" */

/** @param {"patches" | "ideal"} route @param {string} title @param {string} doing */
function patchRow(route, title, doing) {
  const row = el("div", { class: "patches", "data-testid": route });
  /** @type {Excitement[]} */
  let patches = [];
  const show = () =>
    fill(
      row,
      ...patches.map(({ value, picture }) => div("", pictureTile(picture), span("", fixed(value, 2)))),
    );
  const work = job(route, doing, (result, current) => {
    if (current) patches = [result].flat();
    show();
  });
  const element = div(route, el("h3", {}, title), work.status, row);

  watch(["filter", "edits", "panel", "connected"], () => {
    const { network, filter, panel, connected } = state;
    element.hidden = route === "patches" && !network?.hasData;
    const open = panel === "excite" && connected && filter && !element.hidden;
    if (work.ask(open ? { ...subject(), layer: filter.layer, filter: filter.index } : null)) patches = [];
    show();
  });
  watch(["theme"], show);
  return element;
}

/** Why this tab cannot work, if it cannot. */
export function whyNoFeatures() {
  const { filter, edits } = state;
  if (!filter) return "This model has no filters.";
  const off = edits.some((edit) => edit.off && edit.layer === filter.layer && edit.filter === filter.index);
  return off ? "This map is switched off, so nothing excites it." : "";
}

export function excite() {
  return div(
    "explanation spread excite",
    div("", el("h3", {}, "Choose a filter, or click its map"), filterMenus()),
    patchRow(
      "patches",
      "The nine patches of test images that excite it most, with its output on each",
      "Searching the test set…",
    ),
    patchRow("ideal", "An input made to excite it", "Optimising…"),
  );
}
