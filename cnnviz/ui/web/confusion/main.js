// Choosing a cell of the Evaluate page's confusion matrix. Streamlit's own selection has no keys and no
// touch, and would replace the whole chart to outline one cell.

import { clamp } from "../common/page/dom.js";

/** @typedef {[number | null, number | null]} Cell Its true and predicted classes. Null is any. */
/**
 * @typedef {HTMLElement & {
 *   data?: {x: number[], customdata: Cell[]}[],
 *   layout: {shapes?: {name: string}[]},
 *   on?: (event: string, listener: (event: {points: {customdata: Cell}[]}) => void) => void,
 * }} Plot
 */

/** @type {Record<string, number[]>} */
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** @type {Cell} */
let chosen = [null, null];
/** @type {(cell: {true: number | null, predicted: number | null}) => void} */
let tellPython = () => {};
/** @type {Element | null} */
let mounted = null;
let isAwaited = false; // the script has yet to show the chosen cell
const followed = new WeakSet();

/** The chosen cell's row and column, each −1 if it is not in the matrix. @param {Plot} plot */
function layoutOf(plot) {
  const { x, customdata: cells } = plot.data?.[0] ?? { x: [0], customdata: [] };
  const columns = Math.max(...x) + 1;
  const row = cells.findIndex(([label]) => label === chosen[0]);
  return {
    cells,
    columns,
    rows: cells.length / columns,
    row: row < 0 ? -1 : row / columns,
    column: cells.findIndex(([, predicted]) => predicted === chosen[1]),
  };
}

/** Round the chosen cell or, if only one of its classes is chosen, its whole row or column. @param {Plot} plot */
function outline(plot) {
  const { rows, columns, row, column } = layoutOf(plot);
  const [x0, x1] = chosen[1] === null ? [0, columns - 1] : [column, column];
  const [y0, y1] = chosen[0] === null ? [0, rows - 1] : [row, row];
  const color = getComputedStyle(plot).getPropertyValue("--accent");
  const name = `${chosen} ${color}`;
  if (plot.layout.shapes?.[0]?.name === name) return;
  const visible = x0 >= 0 && y0 >= 0 && chosen.some((number) => number !== null);
  const box = { x0: x0 - 0.47, x1: x1 + 0.47, y0: y0 - 0.47, y1: y1 + 0.47 };
  const shape = { type: "rect", name, visible, ...box, line: { color, width: 3 } };
  Reflect.get(window, "Plotly").relayout(plot, { shapes: [shape] });
}

/** @param {Plot} plot @param {Cell} cell */
function choose(plot, cell) {
  [chosen, isAwaited] = [cell, `${cell}` !== `${chosen}` || isAwaited];
  tellPython({ true: cell[0], predicted: cell[1] });
  outline(plot);
}

/** @param {Plot} plot @param {KeyboardEvent} event */
function onKey(plot, event) {
  const step = STEPS[event.key];
  if (event.key === "Escape") choose(plot, [null, null]);
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.stopPropagation();
  const { cells, rows, columns, row, column } = layoutOf(plot);
  const [down, across] = row < 0 || column < 0 ? [0, 0] : step;
  choose(plot, cells[clamp(row + down, 0, rows - 1) * columns + clamp(column + across, 0, columns - 1)]);
}

function follow() {
  if (!mounted?.isConnected) return observer.disconnect();
  for (const plot of /** @type {NodeListOf<Plot>} */ (
    document.querySelectorAll(".st-key-matrix .js-plotly-plot")
  )) {
    if (!plot.on || !plot.querySelector(".trace")) continue;
    if (!followed.has(plot)) {
      followed.add(plot);
      plot.tabIndex = 0;
      plot.setAttribute("role", "application");
      plot.setAttribute("aria-label", "Confusion matrix. The arrow keys choose a cell, and Escape none.");
      plot.addEventListener("keydown", (event) => onKey(plot, event));
      plot.on("plotly_click", ({ points }) => {
        plot.focus(/** @type {FocusOptions} */ ({ preventScroll: true, focusVisible: false }));
        choose(plot, points[0].customdata);
      });
    }
    outline(plot);
  }
}

const observer = new MutationObserver(follow); // Streamlit draws the chart later, and may replace it

/** @param {HTMLElement} parent @param {{true: number | null, predicted: number | null}} cell @param {typeof tellPython} tell */
export function mount(parent, cell, tell) {
  [mounted, tellPython] = [parent, tell];
  // While keys are pressed in quick succession, the script's answers are for cells that have been left.
  const isLate = isAwaited && `${chosen}` !== `${[cell.true, cell.predicted]}` && isInHand();
  if (!isLate) [chosen, isAwaited] = [[cell.true, cell.predicted], false];
  document.querySelector(".st-key-shown")?.setAttribute("aria-live", "polite");
  observer.observe(document.body, { childList: true, subtree: true });
  follow();
}

const isInHand = () => document.activeElement?.closest(".st-key-matrix") != null;
