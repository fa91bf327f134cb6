// A grid of numbers: to read, to type over, or to paste into.

import { levelOf, tint } from "../common/figures/colour.js";
import { windowMarks } from "../common/figures/marks.js";
import { button, div, el, range, rem, span } from "../common/page/dom.js";
import { parseNumber } from "../common/text/typed.js";
import { parseMatrix, withoutLatex } from "./pasted.js";
import { attempt, change, state, update, written, writtenNumber } from "./state.js";

/** @import { EditableBlock, MatrixBlock } from "../generated/replies.js" */

const PASTELS = ["#f0322c", "#13a83f", "#2f6bff"];

/** With any edit that the server has not yet answered. @param {EditableBlock} block */
function rowsOf({ key, values, columns, whole }) {
  if (state.settings[key] && state.settings[key] !== state.shown?.settings[key]) {
    return state.settings[key].split(";").map((row) => row.split(",").map((cell) => parseNumber(cell)));
  }
  return (
    whole ?? range(values.length / columns).map((row) => values.slice(row * columns, (row + 1) * columns))
  );
}

/** @param {EditableBlock} block @param {number[][]} rows */
function replace({ key, clears, values }, rows) {
  const reshaped = rows.flat().length !== values.length;
  change({ [key]: written(rows), ...(clears && reshaped && { [clears]: null }) });
}

/** @param {EditableBlock} block @param {number} row @param {number} column @param {Record<string, any>} look */
function box(block, row, column, look) {
  return el("input", {
    ...look,
    type: "text",
    value: block.texts[row * block.columns + column],
    autocomplete: "off",
    "aria-label": `${block.title}, row ${row + 1}, column ${column + 1}`,
    onfocus: (/** @type {{target: HTMLInputElement}} */ { target }) => target.select(),
    /** @param {{target: HTMLInputElement}} event */
    onchange({ target }) {
      const [typed, rows] = [target.value, rowsOf(block)];
      target.value = target.defaultValue; // until the server has accepted the new one
      attempt(() =>
        change({
          [block.key]: written(rows.with(row, rows[row].with(column, parseNumber(withoutLatex(typed))))),
        }),
      );
    },
    /** @param {ClipboardEvent} event */
    onpaste(event) {
      const text = event.clipboardData?.getData("text") ?? "";
      if (/^[^\s,;&[]*(,\d+)?$/.test(text.trim())) return; // one number is typed in as usual
      event.preventDefault();
      attempt(() => replace(block, parseMatrix(text, block.fits)));
    },
  });
}

/** @param {EditableBlock} block */
function pasteButton(block) {
  const { title, fits } = block;
  function open() {
    const lines = rowsOf(block).map((row) => row.map(writtenNumber).join("\t"));
    update({ pasting: { use: (rows) => replace(block, rows), title, fits, text: lines.join("\n") } });
  }
  return button("paste", open, { class: "plain link", "aria-label": `Paste into ${title}` });
}

/** @param {MatrixBlock} block @param {number} value */
function colours({ ramp, limit, light }, value) {
  if (light === undefined) return ramp === "plain" ? "" : tint(ramp, levelOf(value, limit));
  if (ramp === "plain")
    return `background: color-mix(in srgb, ${PASTELS[light]} ${55 * Math.max(value / limit, 0)}%, var(--well))`;
  const strength = 255 * Math.max(value / limit, 0);
  return `background: rgb(${range(3).map((i) => (i === light ? strength : 0))}); color: ${light === 1 && strength > 135 ? "#000" : "#fff"}`;
}

/** @param {MatrixBlock | EditableBlock} block */
export function matrix(block) {
  const {
    title,
    values,
    texts,
    columns,
    cell = 32,
    chars = 0,
    padding = 0,
    dropped = [0, 0],
    window,
    filled,
    stepsACell,
    firstStep = 0,
  } = block;
  const [height, width] = [values.length / columns + 2 * padding, columns + 2 * padding];
  const cells = range(height * width).map((at) => {
    const [down, across] = [Math.floor(at / width), at % width];
    const [row, column] = [down - padding, across - padding];
    const i = row * columns + column;
    const className = down >= height - dropped[0] || across >= width - dropped[1] ? "cell dropped" : "cell";
    if (Math.min(row, column) < 0 || column >= columns || i >= values.length)
      return span(`${className} padding`, "0");
    const known = filled == null || i < filled;
    const look = { class: `plain ${className}`, style: known && colours(block, values[i]) };
    if ("key" in block) return box(block, row, column, look);
    const text = known ? texts[i] : "";
    if (!stepsACell) return el("span", look, text);
    const label = `${title}, row ${row + 1}, column ${column + 1}: ${text}`;
    return button(text, () => change({ step: firstStep + (i + 1) * stepsACell - 1 }), {
      ...look,
      "aria-label": label,
    });
  });

  const font = cell >= 24 ? 14 : 12;
  const wide = Math.max(
    cell,
    Math.ceil(0.62 * font * Math.max(chars, ...texts.map((text) => text.length))) + 5,
  );
  const style = `grid-template: repeat(${height}, ${rem(cell)}) / repeat(${width}, ${rem(wide)}); font-size: ${rem(font)}`;
  const marks = window
    ? windowMarks(
        window.map(([start, ...rest]) => [start + padding, ...rest]),
        [height, width],
      )
    : [];
  if (window && block.overlay) {
    marks[0].style.gridTemplateColumns = `repeat(${window[1][1]}, 1fr)`;
    marks[0].append(...block.overlay.map((weight) => span("", weight)));
  }
  const paste = "key" in block && values.length > 1 && pasteButton(block);
  const labels = block.rowLabels && div("row-labels", ...block.rowLabels.map((label) => span("", label)));
  return div(
    "figure",
    title && el("h3", {}, title, paste),
    div(
      "labelled",
      labels,
      el(
        "div",
        { class: block.overlay ? "matrix overlaid" : "matrix", style },
        ...cells,
        div("marks", ...marks),
      ),
    ),
  );
}
