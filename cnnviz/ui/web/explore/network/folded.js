// A deep network on one screen: a column for each block's output and, under them, the inside of the open one.

import { legend } from "../../common/figures/heatmap.js";
import { div, el, fill, rem, span, svg, typeScale } from "../../common/page/dom.js";
import { presenting } from "../../common/page/presenter.js";
import { counted, significant } from "../../common/text/format.js";
import { layerOf } from "../state.js";
import { pathTo } from "./blocks.js";
import { buildColumns, makeInspectable } from "./build.js";
import { blockHeading, fitsIn, fitted, GAP, moreButton, shapeOf, typeFor } from "./fitted.js";
import { inside } from "./inside.js";
import { columnsOf, narrow } from "./layout.js";

/** @import { NetworkInfo } from "../../generated/replies.js" */
/** @import { Picture } from "./view.js" */

const COLUMN_GAP = 8; // these lengths are in folded.css too
const [BAR, HEADING, OPEN_HEADING, FOOT] = [30, 58, 36, 42];
const [STRIP, PHONE_ROW] = [42, 46]; // one row of maps
const [TIGHT, SPACING] = [82, 0.25]; // of a column's width beyond two small maps, a share is left clear
const ROOMY = 330; // in less, an open block takes the room of the other blocks' maps too

const [SKIP_HEIGHT, SKIP_LEVELS] = [6, 5];

/** Skip connections that pass whole blocks, as a U-Net's do. One runs below those that it spans. @param {NetworkInfo} network */
function skipsBetween({ blocks, layers }) {
  const blockOf = new Map(blocks.flatMap((block, i) => block.layers.map((name) => [name, i])));
  /** @type {{from: number, to: number, level: number}[]} */
  const skips = [];
  for (const { name, inputs } of layers)
    for (const [from = -1, to = 0] of inputs.map((source) => [blockOf.get(source), blockOf.get(name)])) {
      if (to - from < 2 || skips.some((skip) => skip.from === from && skip.to === to)) continue;
      const below = skips.filter((skip) => skip.to > from).map(({ level }) => level + 1);
      skips.push({ from, to, level: Math.min(Math.max(0, ...below), SKIP_LEVELS - 1) });
    }
  return skips;
}

/** @param {ReturnType<typeof skipsBetween>[number]} skip From −1 is from the input. @param {HTMLElement[]} items */
function skipLine({ from, to, level }, items) {
  const middle = (/** @type {HTMLElement | undefined} */ item) =>
    item ? item.offsetLeft + item.offsetWidth / 2 : 0;
  const [top, drop] = [items[to].offsetHeight, SKIP_HEIGHT * (level + 1.5) * typeScale()];
  const d = `M${middle(items[from]) + 4} ${top}v${drop}H${middle(items[to]) - 4}v${-drop}m-4 5l4 -5l4 5`;
  return svg("path", { class: "skip", d });
}

/** @param {NetworkInfo} network @param {number} width @param {number} height @returns {Picture} */
export function folded(network, width, height) {
  const { blocks, layers } = network;
  const path = pathTo();
  const isOpen = path.length > 0 && !narrow.matches;
  const types = new Map(columnsOf(network).map(({ type, layer }) => [layer.name, type]));
  const answerWidth = (network.task === "classes" ? 160 : 190) * (presenting() ? 0.9 : 1);
  const each = narrow.matches ? width : (width - answerWidth) / (blocks.length - 1) - COLUMN_GAP;
  const skips = isOpen || narrow.matches ? [] : skipsBetween(network);
  const under = skips.length ? SKIP_HEIGHT * (Math.max(...skips.map(({ level }) => level)) + 2) : 0;
  const strip = height > ROOMY + OPEN_HEADING + STRIP ? STRIP : 0;
  const room = narrow.matches ? PHONE_ROW : isOpen ? strip : height - BAR - HEADING - FOOT - under;

  const plans = blocks.map(({ output }, i) => {
    const own =
      i === blocks.length - 1 && !narrow.matches
        ? answerWidth
        : each - (narrow.matches ? 0 : Math.max(SPACING * (each - TIGHT), 0));
    return fitted(types.get(output) ?? "maps", layerOf(network, output), own, room || STRIP);
  });
  const columns = buildColumns(plans);
  // A picture would not fit in the row over an open block.
  const drawn = columns.filter(
    (_, i) => room > 0 && !(isOpen && ["found", "segments"].includes(plans[i].type)),
  );
  const items = blocks.map((block, i) => {
    const [plan, { body, caption }] = [plans[i], columns[i]];
    const { type, layer } = plan;
    if (type !== "segments") makeInspectable(body, layer);
    const attributes = {
      class: `column block ${type}-column ${block === path[0] ? "open" : ""}`,
      "data-testid": "block",
      "data-block": block.name,
      "data-position": layers.findIndex(({ name }) => name === block.layers[0]),
    };
    const hasScale = type === "maps" || type === "vector";
    return el(
      "div",
      attributes,
      blockHeading(block, caption ?? shapeOf(layer), block === path[0]),
      drawn.includes(columns[i]) && body,
      !isOpen &&
        hasScale &&
        el(
          "div",
          {
            class: "foot",
            style:
              !narrow.matches &&
              `width: min(100%, ${rem(Math.max(plan.across * (plan.width + GAP), TIGHT))})`,
          },
          moreButton(plan),
          legend(
            "activation",
            layer.limit,
            fitsIn(`−${significant(layer.limit, 2)} 0 `.repeat(2), each),
            !layer.neverNegative,
          ),
        ),
    );
  });

  const opened = path.length ? inside(network, path, width, height - OPEN_HEADING - strip) : null;
  const texts = [...blocks.map(({ label }) => label), ...plans.map(({ layer }) => layer.shape.join("×"))];
  const widths = `grid-template-columns: repeat(${blocks.length - 1}, minmax(0, 1fr)) ${rem(answerWidth)}`;
  const lines = svg("svg", { class: "wires", "aria-hidden": "true" });
  const overview = el(
    "div",
    { class: "overview", style: `${widths}; padding-bottom: ${rem(under)}; ${typeFor(texts, each)}` },
    lines,
    ...items,
  );
  const words = `${counted(layers.length)} layers in ${blocks.length} blocks. Each shows what comes out of it: open one to look inside.`;
  const stage = div(
    `stage folded ${isOpen ? "with-open" : ""}`,
    !isOpen && div("bar-of-choices row", span("muted", words)),
    overview,
  );
  if (opened) (narrow.matches ? items[blocks.indexOf(path[0])] : overview).after(opened.element);
  return {
    stage,
    columns: [...drawn, ...(opened?.columns ?? [])],
    scrollsOver: null,
    join() {
      opened?.join();
      fill(lines, ...skips.map((skip) => skipLine(skip, items)));
    },
  };
}
