// What the picture shows: which of a wide layer's maps, and a deep network's blocks or all its layers.

import { button, div, el, fill, write } from "../../common/page/dom.js";
import { layerOf, state, update, watch } from "../state.js";
import { folding, isFolded } from "./blocks.js";

/** @import { Column } from "./columns.js" */

function mapsMenu() {
  const menu = el("select", {
    "aria-label": "Which maps",
    title: "A wide layer has room for only some of its maps",
    onchange: () => update({ mapsFor: menu.value === "" ? null : Number(menu.value) }),
  });

  function list() {
    const classes = state.network?.classes ?? [];
    /** @param {string} label @param {number[]} indices */
    const group = (label, indices) =>
      indices.length > 0 &&
      el("optgroup", { label }, ...indices.map((i) => el("option", { value: i }, `For ${classes[i]}`)));
    const listed = state.frame?.prediction?.classes ?? [];
    const likeliest = listed.length < classes.length ? listed : [];
    fill(
      menu,
      el("option", { value: "" }, "Most varied maps"),
      group("Maps that matter most to a likely class", likeliest),
      group(
        "Maps that matter most to a class",
        [...classes.keys()].filter((i) => !likeliest.includes(i)),
      ),
    );
    menu.value = String(state.mapsFor ?? "");
  }
  watch(["network"], list);
  watch(["mapsFor"], () => {
    menu.value = String(state.mapsFor ?? "");
  });
  // Before it opens, since the likeliest classes change with every frame.
  menu.onpointerenter = menu.onfocus = list;
  return menu;
}

export function choices() {
  const maps = mapsMenu();
  const unfold = button("", () => folding.update({ chosen: isFolded() ? "all" : "blocks" }), {
    class: "opens",
  });
  const element = div("choices-of-view row", maps, unfold);
  return {
    element,
    /** @param {Element} parent @param {Column[]} columns */
    place(parent, columns) {
      const { network } = state;
      if (!network) return;
      const hidesMaps = columns.some(
        ({ view }) => view?.count && view.count < layerOf(network, view.layer).shape[0],
      );
      maps.hidden = !hidesMaps || network.classes.length === 0;
      unfold.hidden = network.blocks.length === 0 || (folding.state.fits && !isFolded());
      write(unfold, isFolded() ? "Every layer" : "Fold into blocks");
      if (element.parentNode !== parent) parent.append(element);
    },
  };
}
