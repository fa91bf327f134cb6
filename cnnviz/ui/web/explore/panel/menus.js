// Menus that several tabs share.

import { div, el, fill, range } from "../../common/page/dom.js";
import { layerOf, state, update, watch } from "../state.js";

/** @param {string} label @param {(value: string) => void} choose */
export function menu(label, choose) {
  const select = el("select", { "aria-label": label, onchange: () => choose(select.value) });
  return {
    element: el("label", {}, label, select),
    /** @param {[string | number, string][]} options Values and their captions. @param {string | number} chosen */
    show(options, chosen) {
      fill(
        select,
        ...options.map(([value, caption]) => el("option", { value, selected: value === chosen }, caption)),
      );
    },
  };
}

/** @param {number} count @param {number} first @returns {[number, string][]} */
export const numbered = (count, first = 0) => range(count).map((i) => [i, String(first + i + 1)]);

/** @param {string} label @param {string} none What no class means. @param {"trueClass" | "target"} key */
export function classMenu(label, none, key) {
  const { element, show } = menu(label, (value) => update({ [key]: value === "" ? null : Number(value) }));
  watch(["network", key], () =>
    show([["", none], ...(state.network?.classes.entries() ?? [])], state[key] ?? ""),
  );
  return element;
}

/** @param {string} label */
export function camLayerMenu(label) {
  const { element, show } = menu(label, (camLayer) => update({ camLayer }));
  watch(["network", "camLayer"], () => {
    const suited = new Set(state.network?.camLayers);
    const spatial = state.network?.layers.filter(({ name }) => suited.has(name)) ?? [];
    show(
      spatial.map((layer) => [layer.name, layer.label]),
      state.camLayer,
    );
  });
  return element;
}

export function filterMenus() {
  const layers = menu("Layer", (layer) => update({ filter: { layer, index: 0 } }));
  const filters = menu(
    "Filter",
    (index) => state.filter && update({ filter: { ...state.filter, index: Number(index) } }),
  );
  watch(["filter"], () => {
    const { network, filter } = state;
    if (!network || !filter) return;
    layers.show(
      network.layers.filter(({ filterShape }) => filterShape).map(({ name, label }) => [name, label]),
      filter.layer,
    );
    filters.show(numbered(layerOf(network, filter.layer).shape[0]), filter.index);
  });
  return div("fields", layers.element, filters.element);
}
