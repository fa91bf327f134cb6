// The Build page. The browser keeps the design, and the server works out what it comes to.

import { chooser, save } from "../common/api/files.js";
import { post } from "../common/api/server.js";
import { ask } from "../common/controls/dialog.js";
import { menu, menuField, numberField } from "../common/controls/fields.js";
import { volumes } from "../common/figures/volumes.js";
import { button, div, el, span } from "../common/page/dom.js";
import { dataOptions, draft } from "../common/page/draft.js";
import { pageLink, takeLink } from "../common/page/links.js";
import { newestOnly } from "../common/page/page.js";
import { counted } from "../common/text/format.js";
import { shortNames } from "../common/text/names.js";
import { MAX_DESIGN_LAYERS, MAX_DESIGN_SIDE, MIN_DESIGN_SIDE } from "../generated/limits.js";
import {
  addLayer,
  chooseLayer,
  isOwnWork,
  isSame,
  page,
  placeNow,
  redesign,
  replaceDesign,
  state,
  undo,
  update,
} from "./state.js";
import { layerTable } from "./table.js";

/** @import { ListedData, Palette } from "../generated/replies.js" */
/** @import { Checked } from "./state.js" */
/** @import { Design } from "../common/page/draft.js" */
/** @import { Option } from "../common/controls/fields.js" */

const newest = newestOnly();

async function check() {
  const { design, data } = draft.state;
  if (!design || !state.palette || !page.root.isConnected) return;
  try {
    update({ checked: { ...(await newest(post("check-design", { design, data }))), design } });
  } catch (error) {
    page.complain(error);
    await refreshData().catch(page.complain); // another tab may have deleted it
  }
}

async function refreshData() {
  /** @type {ListedData[]} */
  const all = await post("data");
  update({ data: all.filter(({ classes }) => classes.length > 0) });
  if (isListed(draft.state.data)) return;
  draft.update({ data: "mnist" });
  update({ notice: "The data that was chosen has been deleted or is damaged, so this is for MNIST." });
}

const isListed = (/** @type {string} */ wanted) => state.data.some(({ key }) => key === wanted);

/** @param {string} model */
async function openModel(model) {
  const { design, data, note } = await post("design-of", { model });
  const question = `Replace your design with the layers of “${model}”? Yours is kept under Earlier designs.`;
  const replaces = isOwnWork() && !isSame(design, /** @type {Design} */ (draft.state.design));
  if (replaces && (await ask(question, "Replace")) === null) return;
  replaceDesign(design);
  if (data && isListed(data)) draft.update({ data });
  if (note) update({ notice: note });
}

/** @param {File} file */
async function openDesign(file) {
  try {
    const design = { side: null, ...JSON.parse(await file.text()) };
    await post("check-design", { design, data: draft.state.data });
    replaceDesign(design);
  } catch (error) {
    const unreachable = /** @type {Error} */ (error).cause === "unreachable";
    page.complain(
      unreachable ? error : new Error(`${file.name} is not a design that was saved from this page.`),
    );
  }
}

/** A model's layers keep its input and its classes until some data is chosen for them. @param {Design} design */
function dataMenu({ origin }) {
  /** @param {string} data */
  function choose(data) {
    if (!data) return;
    if (origin) redesign({ origin: null });
    draft.update({ data });
  }
  /** @type {Option[]} */
  const own = origin ? [["", `As in “${shortNames([origin.model], 26)[0]}”`]] : [];
  return menuField("Data", origin ? "" : draft.state.data, choose, {
    Model: own,
    ...dataOptions(state.data),
  });
}

/** @param {Design} shown */
function earlierDesigns(shown) {
  const shelved = draft.state.shelved.filter(({ design }) => !isSame(design, shown));
  /** @type {Option[]} */
  const options = shelved.map(({ design: { layers, origin }, time }, i) => {
    const when = new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
    const from = origin ? ` from “${origin.model}”` : "";
    return [String(i), `${layers.length} ${layers.length === 1 ? "layer" : "layers"}${from} · ${when}`];
  });
  const open = (/** @type {string} */ i) => i && replaceDesign(shelved[Number(i)].design);
  return shelved.length > 0 && menu("Earlier designs", "", open, [["", "Earlier designs"], ...options]);
}

/** @param {Checked} checked @param {Palette} palette */
function toolbar({ design, input, code }, { presets }) {
  /** @param {number | null} side */
  function resize(side) {
    if (side !== null && (side < MIN_DESIGN_SIDE || side > MAX_DESIGN_SIDE))
      throw new Error(`it is from ${MIN_DESIGN_SIDE} to ${MAX_DESIGN_SIDE} pixels.`);
    redesign({ side });
  }
  const isPreset = (/** @type {{layers: object[]}} */ { layers }) =>
    JSON.stringify(layers) === JSON.stringify(draft.state.design?.layers);
  const starts = presets.map((preset) =>
    button(preset.title, () => replaceDesign(preset.design), {
      "aria-pressed": String(isPreset(preset.design)),
    }),
  );
  return [
    div(
      "row",
      el("h1", { class: "grow" }, "Build a network"),
      dataMenu(design),
      numberField("Input side", design.side, resize, {
        complain: page.complain,
        whole: true,
        placeholder: String(input[1]),
      }),
      button("Undo", undo, { class: "undo", disabled: state.earlier.length === 0 }),
      code
        ? pageLink("train?network=design", "button primary", "Train it →")
        : button("Train it →", () => {}, {
            class: "primary",
            disabled: true,
            title: "Mend the marked layers first",
          }),
    ),
    div("row presets", span("note", "Start from"), ...starts, earlierDesigns(design)),
  ];
}

/** @param {Checked} checked */
function picture({ design, input, rows, parameters = 0, multiplyAdds = 0, problem }) {
  const layers = rows.map(({ name, label, size, inputs, parameters: [count] = ["0"] }, at) => ({
    name,
    label,
    inputs,
    size,
    learns: count !== "0",
    chosen: at < design.layers.length && placeNow(design.layers[at]) === state.chosen,
    choose: () => (at < design.layers.length ? chooseLayer(design.layers[at]) : update({ chosen: null })),
  }));
  return el(
    "section",
    { class: "card", "data-view": "The diagram" },
    div(
      "row",
      el("b", { "data-testid": "total" }, `${counted(parameters)} weights`),
      span("note grow", `and ${counted(multiplyAdds)} multiply-adds for each picture`),
      span("note", "Teal layers have weights to learn."),
    ),
    problem && el("p", { class: "trouble", role: "alert" }, problem),
    volumes([{ name: "input", label: "Input", size: input }, ...layers]),
  );
}

/** @param {Checked} checked @param {Palette} palette */
function adder({ design, rows }, { kinds }) {
  const full = design.layers.length >= MAX_DESIGN_LAYERS;
  const after = rows[design.layers.findIndex((layer) => placeNow(layer) === state.chosen)];
  const offered = Object.entries(kinds).filter(([, { start }]) => start);
  /** @param {string} family */
  const buttons = (family) =>
    div(
      "kinds",
      ...offered.map(
        ([kind, about]) =>
          about.family === family &&
          button(`+ ${about.title}`, () => addLayer(kind), { title: about.sentence, disabled: full }),
      ),
    );
  const [first, ...others] = new Set(offered.map(([, { family }]) => family));
  const folded = others.map((family) => {
    const open = family === state.family;
    const heading = button(family, () => update({ family: open ? "" : family }), {
      class: "plain family",
      "aria-expanded": String(open),
    });
    return div("", heading, open && buttons(family));
  });
  return el(
    "section",
    { class: "card adder" },
    el("h2", {}, after ? `Add after ${after.label}` : "Add a layer"),
    buttons(first),
    div(
      "families",
      button("More", () => update({ more: !state.more }), {
        class: "plain family",
        "aria-expanded": String(state.more),
      }),
      state.more && div("rarer", ...folded),
    ),
    span("note", full ? `${MAX_DESIGN_LAYERS} layers is the limit.` : "Click a name to add after it."),
  );
}

/** @param {Checked} checked */
const pytorch = ({ code, design }) =>
  el(
    "section",
    { class: "card" },
    div(
      "row",
      el("h2", { class: "grow" }, "The same in PyTorch"),
      button("Download net.py", () => save("net.py", code ?? ""), { disabled: !code }),
      button("Save the design", () => save("design.json", JSON.stringify(design, null, 1))),
      chooser("Open a design", { accept: ".json" }, ([file]) => openDesign(file)),
    ),
    design.origin &&
      span(
        "note",
        `As long as its layers are those of “${design.origin.model}”, load_state_dict takes that model's weights.`,
      ),
    el("pre", { tabindex: 0, "data-testid": "code" }, code ?? "# It is written out once the network fits."),
  );

function view() {
  const { checked, palette } = state;
  if (!checked || !palette) return [];
  return [
    ...toolbar(checked, palette),
    picture(checked),
    div("editor", div("card scrolls", layerTable(checked, palette)), adder(checked, palette)),
    pytorch(checked),
  ];
}

async function arrive() {
  const model = takeLink().get("model");
  /** @type {[Palette, void]} */
  const [palette] = await Promise.all([post("palette"), refreshData()]);
  update({ palette });
  draft.update({ design: draft.state.design ?? palette.presets[0].design });
  check();
  if (model) await openModel(model);
}

draft.watch(["design", "shelved"], page.redraw);
draft.watch(["design", "data"], check);
export const mount = page.mounting(view, arrive);
