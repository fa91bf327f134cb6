// The Build page's state, and the edits that can be made to the design.

import { post } from "../common/api/server.js";
import { ignoreSecondClicks } from "../common/controls/clicks.js";
import { draft } from "../common/page/draft.js";
import { createPage } from "../common/page/page.js";
import { MAX_DESIGN_LAYERS } from "../generated/limits.js";
import { keepingSkips, placeOf, withSettings } from "./layers.js";

/** @import { CheckedDesign, ListedData, Palette } from "../generated/replies.js" */
/** @import { Design, Fields } from "../common/page/draft.js" */

/** @typedef {CheckedDesign & {design: Design}} Checked A design, and what the server makes of it. */

export const page = createPage("build", {
  palette: /** @type {Palette | null} */ (null),
  data: /** @type {ListedData[]} */ ([]),
  checked: /** @type {Checked | null} */ (null),
  /** The layer that new ones go after. */
  chosen: /** @type {number | null} */ (null),
  earlier: /** @type {Design[]} */ ([]),
  /** Whether the rarer families of kinds are listed, and which of them is open. */
  more: false,
  family: "",
  /** The layers whose rarer settings are shown, by name. */
  opened: /** @type {string[]} */ ([]),
  /** How many new layers the server has yet to place. */
  adding: 0,
});
export const { state, update } = page;

ignoreSecondClicks(page.root, ".undo");

const MAX_SHELVED = 50;

const current = () => /** @type {Design} */ (draft.state.design);

/** The design as this tab left it. */
let own = draft.state.design;

/** @param {Design} design @param {Design[]} earlier @param {number | null} chosen */
function show(design, earlier, chosen) {
  own = design;
  update({ earlier: earlier.slice(-100), chosen, notice: "" });
  draft.update({ design });
}

// Another tab's edit is a step like any other, or one Undo would throw away all that was done there.
draft.watch(["design"], () => {
  if (own && own !== current()) update({ earlier: [...state.earlier.slice(-99), own], chosen: null });
  own = current();
});

/** @param {Partial<Design>} changes @param {number | null} chosen */
export const redesign = (changes, chosen = state.chosen) =>
  show({ ...current(), ...changes }, [...state.earlier, current()], chosen);

export function undo() {
  const design = state.earlier.at(-1);
  if (design) show(design, state.earlier.slice(0, -1), null);
}

/** @param {Design} a @param {Design} b */
export function isSame(a, b) {
  const text = (/** @type {Design} */ x) => JSON.stringify([x.side ?? null, x.layers, x.origin ?? null]);
  return text(a) === text(b);
}

/** Whether the design is more than a preset. */
export const isOwnWork = () => !state.palette?.presets.some(({ design }) => isSame(design, current()));

/** Undo does not outlast a reload, so the design that is replaced is also shelved. @param {Design} design */
export function replaceDesign(design) {
  if (isSame(design, current())) return;
  if (isOwnWork()) {
    const others = draft.state.shelved.filter((each) => !isSame(each.design, current()));
    draft.update({ shelved: [{ design: current(), time: Date.now() }, ...others].slice(0, MAX_SHELVED) });
  }
  show(design, [...state.earlier, current()], null);
}

/** Where a layer that the table shows is in the design now, or −1. @param {Fields} layer */
export const placeNow = (layer) => placeOf(current().layers, layer);

/** Whether the table's rows are about to move or go, when the server answers. @param {Fields[]} shown */
export const isRearranging = (shown) =>
  state.adding > 0 || shown.length !== current().layers.length || shown.some((x, at) => placeNow(x) !== at);

/**
 * The table waits for the server, so on a slow link a layer may no longer be where it is shown.
 * @param {Fields} layer @param {(layers: Fields[], at: number) => void} edit
 */
function editLayer(layer, edit) {
  const at = placeNow(layer);
  if (at >= 0) edit(current().layers, at);
  else update({ notice: "That layer is no longer in the design, so nothing was changed." });
}

/** @param {Fields} layer */
export const chooseLayer = (layer) =>
  editLayer(layer, (_, at) => update({ chosen: state.chosen === at ? null : at }));

/** @param {Fields} layer @param {Partial<Fields>} settings */
export const setLayer = (layer, settings) =>
  editLayer(layer, (layers, at) =>
    redesign({ layers: layers.with(at, withSettings(layers[at], settings)) }, at),
  );

/** @param {Fields[]} layers @param {number | null} chosen */
function rearrange(layers, chosen) {
  const joins = (/** @type {Fields} */ { kind }) => Boolean(state.palette?.kinds[kind]?.joins);
  redesign({ layers: keepingSkips(current().layers, layers, joins) }, chosen);
}

/** @param {Fields} layer */
export const removeLayer = (layer) =>
  editLayer(layer, (layers, at) => rearrange(layers.toSpliced(at, 1), null));

/** @param {Fields} layer @param {number} by */
export const moveLayer = (layer, by) =>
  editLayer(layer, (layers, at) => {
    if (layers[at + by]) rearrange(layers.with(at, layers[at + by]).with(at + by, layers[at]), at + by);
  });

/** The server says where it goes, and where its skip connection can start. @param {string} kind @returns {Promise<void>} */
async function add(kind) {
  const design = current();
  if (design.layers.length >= MAX_DESIGN_LAYERS) return;
  const { at, layer } = await post("new-layer", {
    design,
    data: draft.state.data,
    kind,
    after: state.chosen,
  });
  if (design !== current()) return add(kind); // it was edited meanwhile
  rearrange(design.layers.toSpliced(at, 0, layer), at);
}

let adding = Promise.resolve();

/** In the order of the clicks, however slow the link. @param {string} kind */
export function addLayer(kind) {
  update({ adding: state.adding + 1 });
  adding = adding
    .then(() => add(kind))
    .catch(page.complain)
    .finally(() => update({ adding: state.adding - 1 }));
}
