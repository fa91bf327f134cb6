// Columns that fill a given box, as those of a folded network do.

import { button, el, fill, range, rem, span, typeScale } from "../../common/page/dom.js";
import { counted, shapeText } from "../../common/text/format.js";
import { MAX_MAPS_A_VIEW } from "../../generated/limits.js";
import { update } from "../state.js";
import { cellsAcross, tileOf } from "./layout.js";

/** @import { BlockInfo, LayerInfo } from "../../generated/replies.js" */
/** @import { Plan } from "./layout.js" */

export const GAP = 2; // between tiles, as in folded.css
const [SMALLEST_TILE, USUAL_TILE, LARGEST_TILE] = [40, 62, 110]; // on screen, whatever the size of type
const LETTER = 0.6; // wide, as a share of the type's size
const ONE_CELL = 24;
const WIDEST_STRIP = 70;

/** @param {Plan["type"]} type @param {LayerInfo} layer @param {number} width @param {number} height @returns {Plan} */
export function fitted(type, layer, width, height) {
  const [count, rows = 1, columns = 1] = layer.shape;
  if (type === "probabilities") return { type, layer, shown: count, across: 1, width, height };
  if (type === "vector") {
    const strip = width > 4 * height ? width : Math.min(width, WIDEST_STRIP);
    return {
      type,
      layer,
      shown: count,
      across: Math.min(cellsAcross(count, strip / height), count),
      width: strip,
      height,
    };
  }
  // A long, low map gets about the area of a square one.
  const elongation = Math.min(Math.sqrt(Math.max(rows / columns, columns / rows)), 3);
  const [least, usual, most] = [SMALLEST_TILE, USUAL_TILE, LARGEST_TILE].map(
    (side) => (side * elongation) / typeScale(),
  );
  const fitting = (/** @type {number} */ room, /** @type {number} */ length) =>
    Math.max(Math.floor((room + GAP) / (length + GAP)), 1);
  const shared = (/** @type {number} */ room, /** @type {number} */ among) =>
    Math.floor((room + GAP) / among) - GAP;
  const longer = Math.max(rows, columns);
  const wide = (/** @type {number} */ side) => (side * columns) / longer;

  const tallest = Math.min((height * longer) / rows, longer === 1 ? ONE_CELL : most);
  const wanted = Math.max(Math.ceil((width + GAP) / (wide(Math.min(usual, tallest)) + GAP)), 1);
  /** @param {number} across */
  function planOf(across) {
    const side = Math.min((shared(width, across) * longer) / columns, tallest);
    const down = fitting(height, tileOf(layer, side).height);
    // Slightly smaller tiles are worth it, for one more row.
    const smaller = (shared(height, down + 1) * longer) / rows;
    const tile = tileOf(
      layer,
      across * down < count && smaller >= Math.max(least, 0.85 * side) ? smaller : side,
    );
    const shown = Math.min(count, across * fitting(height, tile.height), MAX_MAPS_A_VIEW);
    return { type, layer, shown, across, ...tile };
  }
  // A layer with few maps gets the largest tiles that show them all.
  const plans = range(Math.min(wanted, fitting(width, wide(Math.min(least, tallest))))).map((i) =>
    planOf(i + 1),
  );
  return plans.find(({ shown }) => shown === count) ?? plans[plans.length - 1];
}

/** At the smallest size of type. @param {string} text @param {number} width */
export const fitsIn = (text, width) => 12 * LETTER * text.length <= width * typeScale();

/** The type shrinks a little, where the longest of these would not fit. @param {string[]} texts @param {number} width */
export function typeFor(texts, width) {
  const letters = Math.max(...texts.map(({ length }) => length));
  return `--type: clamp(12px, ${rem(width / (LETTER * letters))}, 0.86rem)`;
}

/** @param {BlockInfo} block @param {Element} detail @param {boolean} isOpen */
export function blockHeading({ name, label, layers, sentence }, detail, isOpen) {
  const element = button(null, () => update({ block: isOpen ? null : name, walking: false }), {
    class: "plain heading opens",
    title: `${label}. ${sentence}`,
    "aria-expanded": String(isOpen),
    "data-opens": name,
  });
  const word = label.replace(/[\d.–]*$/, ""); // a long label breaks or is cut before its number
  const count = `${counted(layers.length)} ${layers.length === 1 ? "layer" : "layers"}`;
  fill(
    element,
    el("b", {}, span("", word), span("", label.slice(word.length))),
    " ",
    detail,
    " ",
    span("count", count),
  );
  return element;
}

/** Where it is tight, 64×24×24 is 64×24². @param {LayerInfo} layer */
export function shapeOf({ shape }, isTight = false) {
  const isShort = isTight && shape.length === 3 && shape[1] === shape[2];
  return span("muted", isShort ? `${shapeText(shape.slice(0, 2))}²` : shapeText(shape));
}

/** It opens all the maps, if some are not shown. @param {Plan} plan */
export function moreButton({ type, layer, shown }, isTight = false) {
  const hidden = type === "maps" ? layer.shape[0] - shown : 0;
  const attributes = {
    class: "plain more",
    "aria-label": `+${counted(hidden)} more. Open the maps of ${layer.label}`,
  };
  return (
    hidden > 0 &&
    button(
      `+${counted(hidden)}${isTight ? "" : " more"}`,
      () => update({ sheet: { layer, filters: false } }),
      attributes,
    )
  );
}
