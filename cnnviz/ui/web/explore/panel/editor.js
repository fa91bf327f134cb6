// The tab for editing filters. Edits live in this browser, and go with each request.

import { job } from "../../common/api/jobs.js";
import { post } from "../../common/api/server.js";
import { openChannel } from "../../common/explanation/convolution.js";
import { digitsFor, grid } from "../../common/explanation/parts.js";
import { noteTyped, weightDecimals } from "../../common/explanation/weights.js";
import { levelOf, tint } from "../../common/figures/colour.js";
import { button, div, el, fill, span, write } from "../../common/page/dom.js";
import { counted, fixed, rounded, significant } from "../../common/text/format.js";
import { parseNumber } from "../../common/text/typed.js";
import { complain, layerOf, state, subject, update, watch } from "../state.js";
import { attachOffer } from "./attaching.js";
import { CLASSICS, centred } from "./classics.js";
import { filterMenus, menu, numbered } from "./menus.js";

/** @import { Filter } from "../../generated/replies.js" */
/** @import { Edit } from "../state.js" */

const BOX_LETTERS = 6; // a longer number widens its box

const isOpen = (/** @type {Edit} */ edit) =>
  edit.layer === state.filter?.layer && edit.filter === state.filter.index;
const currentEdit = () => state.edits.find(isOpen);

/**
 * The kernel that was clicked, or else the one whose arithmetic is on show.
 * @param {NonNullable<typeof state.filter>} filter
 */
function kernelToOpen({ layer, index, kernel }) {
  const { explanation } = state;
  const onShow =
    explanation?.form === "convolution" && explanation.layer === layer && explanation.index[0] === index;
  return kernel ?? (onShow ? openChannel(explanation, state.kernel).kernel : 0);
}

/** Null restores the filter. @param {Partial<Edit> | null} changes */
function change(changes) {
  if (!state.filter) return;
  const edit = {
    layer: state.filter.layer,
    filter: state.filter.index,
    kernels: {},
    ...currentEdit(),
    ...changes,
  };
  const matters = changes && (edit.off || edit.bias !== undefined || Object.keys(edit.kernels).length);
  update({
    edits: [...state.edits.filter((other) => !isOpen(other)), ...(matters ? [edit] : [])],
    notice: "",
  });
}

/** A number to type over. The up and down arrows nudge it. @param {string} label @param {(value: number) => void} set */
function numberBox(label, set) {
  const input = el("input", {
    type: "text",
    class: "number",
    "aria-label": label,
    autocomplete: "off",
    onfocus: () => input.select(),
  });
  let [value, digits, nudge] = [0, 2, 0.1];
  /** @param {number} entered */
  function enter(entered) {
    noteTyped(entered);
    set(entered);
  }
  input.onchange = () => {
    try {
      enter(parseNumber(input.value));
    } catch (error) {
      complain(/** @type {Error} */ (error));
      input.value = fixed(value, digits);
    }
  };
  input.onkeydown = (event) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    enter(rounded(rounded(value, digits) + direction * nudge, digits));
  };
  return {
    input,
    /** @param {number} shown @param {number} limit @param {number} decimals */
    show(shown, limit, decimals) {
      [value, digits, nudge] = [shown, decimals, 10 ** (1 - digitsFor(limit))];
      input.value = fixed(value, digits);
      input.title = rounded(value, digits) === value ? "" : `Rounded from ${significant(value, 7)}`;
      input.style.cssText = tint("weight", levelOf(value, limit));
      if (input.value.length > BOX_LETTERS) input.style.width = `${input.value.length + 0.5}ch`;
    },
  };
}

function accuracy() {
  const [before, after] = [
    el("b", { "data-testid": "accuracy-before" }),
    el("b", { "data-testid": "accuracy-after", class: "result" }),
  ];
  const [heading, scored] = [el("h3"), el("p", { class: "muted scored", "data-testid": "accuracy-scored" })];
  const [stored, edited] = [before, after].map((element) =>
    job("accuracy", "Testing…", (found, current) => {
      if (!current) return;
      element.textContent = `${fixed(100 * found.share, 2)}%`;
      const some = found.scored < found.total ? `${counted(found.scored)} of the ` : "";
      write(scored, `On ${some}${counted(found.total)} pictures of “${state.network?.data?.title}”`);
    }),
  );
  const withEdits = div("line", span("muted", "with your edits"), after, edited.status);
  const asStored = div("line", span("muted", "as stored"), before, stored.status);
  const element = div("accuracy", heading, asStored, withEdits, scored, attachOffer("edit"));
  watch(["network"], () => {
    const data = state.network?.data;
    for (const each of [stored, edited]) each.ask(null); // the data may have changed, though the requests have not
    [element.hidden, asStored.hidden] = [state.network?.task !== "classes", !data];
    write(heading, data?.part === "test" ? "Accuracy on the test set" : "Accuracy");
    write(scored, data ? "" : "It needs the model's data set, which is not here.");
  });
  watch(["network", "edits", "panel", "connected"], () => {
    const open = state.panel === "edit" && state.network?.data && state.connected;
    withEdits.hidden = state.edits.length === 0 || !state.network?.data;
    if (stored.ask(open ? { ...subject(), edits: [] } : null)) before.textContent = "";
    if (edited.ask(open && state.edits.length ? subject() : null)) after.textContent = "";
  });
  return element;
}

export function editor() {
  /** The open filter as it is stored. @type {Filter | null} */
  let stored = null;
  let kernel = 0;
  /** @type {typeof state.filter} */
  let loaded = null;
  /** @type {ReturnType<typeof numberBox>[]} */
  let boxes = [];
  const weights = div("");
  const kernels = menu("Kernel on map", (value) => {
    kernel = Number(value);
    show();
  });
  const bias = numberBox("Bias", (value) => change({ bias: value }));
  const biasField = el("label", {}, "Bias", bias.input);
  const off = button("Switch this map off", () => change({ off: !currentEdit()?.off }));
  const restore = button("Restore this filter", () => change(null));

  const shape = () =>
    (state.network && state.filter && layerOf(state.network, state.filter.layer).filterShape) || [];
  const values = () =>
    currentEdit()?.kernels[kernel] ??
    stored?.weights.slice(kernel * boxes.length, (kernel + 1) * boxes.length) ??
    [];
  const setKernel = (/** @type {number[]} */ changed) =>
    change({ kernels: { ...currentEdit()?.kernels, [kernel]: changed }, off: false });
  const classics = Object.entries(CLASSICS).map(([name, classic]) =>
    button(name, () => setKernel(centred(classic, shape()[1], shape()[2]))),
  );

  function show() {
    if (!stored || !state.network || !state.filter) return;
    const [edit, { weightLimit }] = [currentEdit(), layerOf(state.network, state.filter.layer)];
    const digits = weightDecimals(values(), digitsFor(weightLimit));
    for (const [i, value] of values().entries()) boxes[i].show(value, weightLimit, digits[i]);
    const offset = edit?.bias ?? stored.bias ?? 0;
    bias.show(offset, weightLimit, weightDecimals([offset], digitsFor(weightLimit))[0]);
    off.ariaPressed = String(Boolean(edit?.off));
    weights.classList.toggle("off", Boolean(edit?.off));
    restore.disabled = !edit;
  }

  async function load() {
    const { filter } = state;
    stored = null;
    fill(weights);
    if (!filter || state.panel !== "edit") return;
    const wanted = filter === loaded ? kernel : kernelToOpen(filter);
    const { filters } = await post("filters", {
      ...subject(),
      edits: [],
      layer: filter.layer,
      first: filter.index,
      count: 1,
    });
    if (filter !== state.filter) return;
    const [count, rows, columns] = shape();
    [stored, kernel, loaded] = [filters[0], wanted, filter];
    boxes = numbered(rows * columns).map(([i]) =>
      numberBox(`Weight at row ${Math.floor(i / columns) + 1}, column ${(i % columns) + 1}`, (value) =>
        setKernel(values().with(i, value)),
      ),
    );
    fill(
      weights,
      grid(
        columns,
        boxes.map(({ input }) => input),
        "editable",
      ),
    );
    kernels.show(numbered(count, filters[0].firstChannel), kernel);
    kernels.element.hidden = count === 1;
    biasField.hidden = filters[0].bias === null;
    for (const classic of classics) classic.disabled = Math.min(rows, columns) < 3;
    show();
  }

  watch(["filter", "panel"], () => load().catch(complain));
  watch(["edits", "theme"], show);
  const fields = filterMenus();
  fields.append(kernels.element, biasField);
  return div(
    "explanation spread",
    div("", el("h3", {}, "Choose a filter, or click its map"), fields),
    div("", el("h3", {}, "Type over a weight"), weights),
    div(
      "shortcuts",
      div("", el("h3", {}, "Or swap in a classic"), div("choices", ...classics)),
      div("", el("h3", {}, "Does it matter?"), div("fields", off, restore)),
    ),
    accuracy(),
  );
}
