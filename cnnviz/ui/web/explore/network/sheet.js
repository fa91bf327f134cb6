// A layer opened out over the page: all its maps, or all its filters, a page at a time.

import { post } from "../../common/api/server.js";
import { cellUnder, legend } from "../../common/figures/heatmap.js";
import { button, div, el, fill, range, rem, span } from "../../common/page/dom.js";
import { counted, fixed, shapeText, significant } from "../../common/text/format.js";
import { MAX_FILTERS_A_PAGE, MAX_WEIGHTS_A_PAGE } from "../../generated/limits.js";
import { complain, need, state, subject, update, watch } from "../state.js";
import { colourTile, kernelTiles, openFilter } from "./columns.js";
import { isColourFilter, kernelsOf, tileOf } from "./layout.js";
import { mapsColumn } from "./maps.js";

/** @import { Filter, LayerInfo } from "../../generated/replies.js" */
/** @import { Column } from "./columns.js" */

const MAPS_A_PAGE = 64;

/** @param {LayerInfo} layer @param {Filter} filter @param {HTMLElement} readout */
function filterCard(layer, filter, readout) {
  const [, rows, columns] = layer.filterShape ?? [];
  const kernels = kernelTiles(layer, filter);
  for (const [kernel, tile] of kernels.entries()) {
    tile.onclick = () => openFilter(layer, filter.index, kernel);
    tile.onpointermove = (event) => {
      const [row, column] = cellUnder(tile, event, rows, columns);
      const weight = significant(filter.weights[(kernel * rows + row) * columns + column], 5);
      const place = `kernel on map ${filter.firstChannel + kernel + 1}, row ${row + 1}, column ${column + 1}`;
      readout.textContent = `Filter ${filter.index + 1}, ${place}: ${weight}`;
    };
  }
  const bias = filter.bias !== null && span("muted", `bias ${fixed(filter.bias, 2)}`);
  const inColour = isColourFilter(layer) && colourTile(layer, filter);
  if (inColour) inColour.onclick = () => openFilter(layer, filter.index);
  return div(
    "card",
    div("row", el("b", {}, `Filter ${filter.index + 1}`), bias),
    div("kernels", inColour, ...kernels),
  );
}

export function sheet() {
  const dialog = el("dialog", {
    class: "sheet",
    onclose: () => update({ sheet: null }),
    onclick: (/** @type {Event} */ event) => event.target === dialog && dialog.close(),
  });
  /** @type {Column | null} */
  let maps = null;

  /** The toolbar's own button cannot be reached while a sheet covers it. */
  async function exportSheet() {
    const { openExports } = await import("../../exports/dialog.js");
    openExports(/** @type {HTMLElement} */ (dialog.parentElement), {});
  }

  function paintMaps() {
    if (!maps?.view) return;
    maps.paint();
    maps.body.ariaBusy = String(state.frame !== null && !state.frame.maps.has(maps.view));
  }

  /** @param {LayerInfo} layer @param {number[]} channels */
  function mapsPage(layer, channels) {
    const tile = tileOf(layer, channels.length > 32 ? 88 : 120);
    maps = mapsColumn({ type: "maps", layer, shown: channels.length, across: 8, ...tile }, channels);
    maps.setNear?.(true);
    for (const [i, each] of maps.body.querySelectorAll(".tile").entries())
      each.append(span("map-name", `Map ${channels[i] + 1}`));
    paintMaps();
    return maps.body;
  }

  /** @param {LayerInfo} layer @param {number[]} indices @param {HTMLElement} readout */
  function filtersPage(layer, indices, readout) {
    const kernels = kernelsOf(layer) + Number(isColourFilter(layer));
    const style = `--kernel: ${rem(kernels > 16 ? 28 : kernels > 3 ? 38 : 100)}; --across: ${kernels > 16 ? 32 : Math.min(kernels, 4)}`;
    const page = el("div", { class: "cards", style, "data-filters": layer.name, "aria-busy": "true" });
    post("filters", { ...subject(), layer: layer.name, first: indices[0], count: indices.length })
      .then((/** @type {{filters: Filter[]}} */ { filters }) =>
        fill(page, ...filters.map((filter) => filterCard(layer, filter, readout))),
      )
      .catch(complain)
      .finally(() => page.removeAttribute("aria-busy"));
    return page;
  }

  /** @param {LayerInfo} layer @param {boolean} filters @param {number} first */
  function show(layer, filters, first) {
    const [[total, ...size], [kernels, rows, columns]] = [layer.shape, layer.filterShape ?? [1, 1, 1]];
    const filtersThatFit = Math.floor(
      Math.min(MAX_FILTERS_A_PAGE, MAX_WEIGHTS_A_PAGE / (rows * columns)) / kernels,
    );
    const aPage = filters ? Math.max(filtersThatFit, 1) : MAPS_A_PAGE;
    const indices = range(Math.min(aPage, total - first)).map((i) => first + i);
    const readout = span(
      "readout tools",
      filters && "Point at a weight for its value. Click a kernel to edit it.",
    );
    const title = `${layer.label} · ${counted(total)} ${filters ? "filters" : "maps"} of ${shapeText(filters ? [kernels, rows, columns] : size)}`;
    const words =
      filters && isColourFilter(layer)
        ? "Each filter in colour, and then its three kernels: for red, green and blue. Their results are added."
        : filters && kernels > 1
          ? `Each filter has ${kernels} kernels, one for each map that it reads. Their results are added.`
          : layer.sentence;
    const pager = total > aPage && [
      button("Previous", () => show(layer, filters, first - aPage), {
        class: "tools",
        disabled: first === 0,
      }),
      span("muted", `${first + 1} to ${first + indices.length}`),
      button("Next", () => show(layer, filters, first + aPage), {
        class: "tools",
        disabled: first + aPage >= total,
      }),
    ];
    const scale = filters
      ? legend("weight", layer.weightLimit, true)
      : legend("activation", layer.limit, true);
    dialog.ariaLabel = title;
    fill(
      dialog,
      el(
        "div",
        { class: "paper", "data-view": `The ${filters ? "filters" : "maps"} of ${layer.label}` },
        el(
          "header",
          {},
          div("", el("h2", {}, title), el("p", { class: "muted" }, words)),
          div(
            "row tools",
            button("Export", exportSheet),
            button("Close", () => dialog.close(), { autofocus: true }),
          ),
        ),
        div("page", filters ? filtersPage(layer, indices, readout) : mapsPage(layer, indices)),
        el("footer", {}, scale, readout, ...(pager || [])),
      ),
    );
    need("sheet", maps?.view ? [maps.view] : []);
  }

  watch(["sheet", "theme"], () => {
    maps = null;
    if (state.sheet) {
      show(state.sheet.layer, state.sheet.filters, 0);
      if (dialog.isConnected) dialog.showModal();
    } else {
      dialog.close();
      fill(dialog);
      need("sheet", []);
    }
  });
  watch(["frame"], paintMaps);
  watch(["network"], () => update({ sheet: null }));
  return dialog;
}
