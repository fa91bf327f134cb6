// The lines between columns: which maps feed which, and skip connections.

import { svg, typeScale } from "../../common/page/dom.js";

/** @import { LayerInfo } from "../../generated/replies.js" */

const FAN = 8; // lines that stand for a whole vector
const MOST_PORTS = 16; // more lines would run together
const NARROWEST = 34; // pixels; in less, the lines are only a smudge

/**
 * @param {HTMLElement} stage
 * @param {LayerInfo[]} layers
 * @param {Map<string, HTMLElement>} bodies Each layer's column, by name.
 * @param {Set<Element>} near The columns on or near the screen. Only those are joined, but every skip is drawn.
 */
export function wires(stage, layers, bodies, near) {
  const origin = stage.getBoundingClientRect();
  const drops = [9, 15].map((pixels) => pixels * typeScale()); // of a skip connection's line

  /** Where lines meet one side of a column: once for each row. @param {HTMLElement} body @param {"left" | "right"} side */
  function ports(body, side) {
    const boxes = [...body.querySelectorAll(":scope > div")].map((child) => child.getBoundingClientRect());
    const x = (side === "left" ? Math.min : Math.max)(...boxes.map((box) => box[side])) - origin.left;
    const heights = body.classList.contains("strip")
      ? Array.from({ length: FAN }, (_, i) => boxes[0].top + ((i + 0.5) * boxes[0].height) / FAN)
      : boxes.map((box) => box.top + box.height / 2);
    const rows = [...new Set(heights)];
    return rows
      .filter((_, i) => i % Math.ceil(rows.length / MOST_PORTS) === 0)
      .map((y) => [x, y - origin.top]);
  }

  /** @param {LayerInfo} layer @param {HTMLElement} from @param {HTMLElement} to */
  function mesh(layer, from, to) {
    const [starts, ends] = [ports(from, "right"), ports(to, "left")];
    if (ends[0][0] - starts[0][0] < NARROWEST * typeScale()) return [];
    const reads = layers.find(({ name }) => name === layer.inputs[0])?.shape[0] ?? 1;
    const groups = Math.min(reads / (layer.filterShape?.[0] ?? reads), starts.length, ends.length);
    const groupOf = (/** @type {number} */ i, /** @type {number} */ count) =>
      Math.floor((i * groups) / count);
    return starts.flatMap(([x0, y0], i) =>
      ends
        .filter((_, j) => groupOf(i, starts.length) === groupOf(j, ends.length))
        .map(([x1, y1]) =>
          svg("path", { d: `M${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}` }),
        ),
    );
  }

  let lastSkip = { end: -1, drop: 0 };

  /** Under the columns that it passes. @param {HTMLElement | undefined} from None for the input. @param {HTMLElement} to */
  function skip(from, to) {
    const [a, b] = [from?.getBoundingClientRect(), to.getBoundingClientRect()];
    const [x0, x1] = [a ? a.left + a.width / 2 - origin.left + 4 : 0, b.left + b.width / 2 - origin.left - 4];
    const drop = x0 < lastSkip.end && lastSkip.drop === drops[0] ? drops[1] : drops[0]; // two may overlap
    lastSkip = { end: x1, drop };
    const d = `M${x0} ${origin.height - drops[1] - 4}v${drop}H${x1}v${-drop}m-4 5l4 -5l4 5`;
    return svg("path", { class: "skip", d });
  }

  return layers.flatMap((layer, position) =>
    layer.inputs.flatMap((name) => {
      const [from, to] = [bodies.get(name), bodies.get(layer.name)];
      if (to && position > 0 && name !== layers[position - 1].name) return [skip(from, to)];
      if (!from || !to || !near.has(from) || !near.has(to)) return [];
      return layer.unit ? mesh(layer, from, to) : [];
    }),
  );
}
