// The famous networks: one, or two side by side. The address says which.

import { post, withQuery } from "../common/api/server.js";
import { menuField } from "../common/controls/fields.js";
import { volumes } from "../common/figures/volumes.js";
import { button, div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { createPage } from "../common/page/page.js";
import { balance, totals } from "./balance.js";
import { layerTable } from "./table.js";

/** @import { Famous } from "./table.js" */

const page = createPage("architectures", {
  all: /** @type {Famous[]} */ ([]),
  network: "",
  against: "",
  /** The layer that was clicked, as its network's name and its own. */
  chosen: "",
});
const { state, update } = page;

/** @param {{network?: string, against?: string}} changes */
function show(changes) {
  update({ ...changes, chosen: "" });
  const { network, against } = state;
  history.replaceState(
    history.state,
    "",
    withQuery(location.pathname, against ? { network, against } : { network }),
  );
}

/** @param {Famous} network */
const actions = ({ name, trained, download, editable }) =>
  div(
    "row",
    editable && pageLink(withQuery("build", { model: name }), "button", "Edit its layers"),
    trained
      ? pageLink(
          withQuery("", { model: name }),
          "button primary",
          download ? `Explore it · ${download} MB to download` : "Explore it",
        )
      : !editable && span("note", "Its weights were never published in this form."),
  );

/** @param {Famous} network @param {Famous[]} shown All that share the scale. */
function portrait(network, shown) {
  // Layers that neither learn nor change the shape would only repeat the volume before.
  const drawn = network.layers.filter(
    ({ kind, work, size }, i) =>
      work || kind === "add" || String(size) !== String(network.layers[i - 1]?.size),
  );
  /** @param {string} name @returns {string} Of the volume that stands for this layer. */
  function volumeOf(name) {
    const layer = network.layers.find((x) => x.name === name);
    if (layer && !drawn.includes(layer)) return volumeOf(layer.inputs[0]);
    return name.replace("layer", "").replace("downsample.0", "downsample");
  }
  const figures = drawn.map(({ name, size, work, inputs }) => ({
    name: volumeOf(name),
    inputs: inputs.map(volumeOf),
    size,
    learns: work > 0,
    chosen: state.chosen === `${network.name} ${name}`,
    choose() {
      update({ chosen: `${network.name} ${name}` });
      queueMicrotask(() => page.root.querySelector("tr.chosen")?.scrollIntoView({ block: "nearest" }));
    },
  }));
  const sizes = shown.flatMap(({ input, layers }) => [input, ...layers.map(({ size }) => size)]);
  return el(
    "section",
    { class: "card", "data-network": network.name },
    div("row", el("h2", {}, network.title), span("note grow", network.origin), actions(network)),
    el("p", {}, network.story),
    volumes([{ name: "input", size: network.input }, ...figures], sizes),
  );
}

function view() {
  const { all, network, against } = state;
  const shown = [...new Set([network, against])].flatMap((name) => all.find((x) => x.name === name) ?? []);
  if (shown.length === 0) return [];
  const others = all.filter(({ name }) => name !== network);
  /** @type {[string, string][]} */
  const options = [
    ["", "nothing"],
    ...others.map(({ name, title }) => /** @type {[string, string]} */ ([name, title])),
  ];
  const choose = (/** @type {Famous} */ { name, title }) =>
    button(title, () => show({ network: name, against: name === against ? "" : against }), {
      "aria-pressed": String(name === network),
    });
  const scale =
    "Maps' heights and widths are to one scale. Their depth, and a vector's height, go with the square root of the count. Teal layers learn.";
  return [
    div(
      "row",
      el("h1", {}, "Famous networks"),
      div("row grow choices", ...all.map(choose)),
      menuField("Compare with", against, (name) => show({ against: name }), options),
    ),
    ...shown.map((each) => portrait(each, shown)),
    span("note", scale),
    div(
      shown.length > 1 ? "side-by-side" : "single",
      ...shown.map((each) => div("card", totals(each), balance(each))),
    ),
    div(shown.length > 1 ? "side-by-side" : "single", ...shown.map((each) => layerTable(each, state.chosen))),
  ];
}

async function arrive() {
  const link = new URLSearchParams(location.search);
  /** @type {Famous[]} */
  const all = await post("architectures");
  const known = (/** @type {string} */ key) => all.find(({ name }) => name === link.get(key))?.name;
  update({ all, network: known("network") ?? all[0].name, against: known("against") ?? "" });
}

export const mount = page.mounting(view, arrive);
