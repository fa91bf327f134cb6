// The blocks of a lesson that runs real networks: the pad, a table, and the button that trains again.

import { post } from "../common/api/server.js";
import { inkPad } from "../common/controls/ink-pad.js";
import { overlay } from "../common/figures/overlay.js";
import { button, div, el, rem, span } from "../common/page/dom.js";
import { isTraining, state, update, watch } from "./state.js";

/** @import { PadBlock, RetrainBlock, TableBlock } from "../generated/replies.js" */

/** For the empty drawing that Clear left, what it took away. @type {WeakMap<number[][], number[][]>} */
const cleared = new WeakMap();

function clear() {
  if (state.drawing?.length === 0) return;
  const empty = /** @type {number[][]} */ ([]);
  if (state.drawing) cleared.set(empty, state.drawing);
  update({ drawing: empty });
}

const undo = () =>
  state.drawing && update({ drawing: cleared.get(state.drawing) ?? state.drawing.slice(0, -1) });

/** @param {PadBlock} block */
export function pad({ sample, side = 260, aspect = 1, pen, marks }) {
  const { drawing, theme } = state;
  const look = { theme, sample: !drawing, pen, style: `aspect-ratio: ${aspect}` };
  const ink = inkPad(
    drawing ?? sample ?? [],
    (strokes, moving) => update({ drawing: strokes, moving }),
    look,
  );
  const hint = drawing ? "Your drawing" : sample?.length ? "A sample. Draw over it." : "Draw here.";
  return el(
    "div",
    { class: "figure pad", style: `width: ${rem(side)}` },
    div("surface", ink, marks && overlay(marks)),
    div(
      "row",
      span("muted", hint),
      button("Undo", undo, { disabled: !drawing?.length && !(drawing && cleared.has(drawing)) }),
      button("Clear", clear, { "data-testid": "clear" }),
    ),
  );
}

/** @param {TableBlock} block */
export const table = ({ heads, rows, large, chosen }) =>
  div(
    "figure",
    el(
      "table",
      {},
      el("tr", {}, ...heads.map((head) => el(head ? "th" : "td", {}, head))),
      ...rows.map((row, number) =>
        el(
          "tr",
          { class: number === chosen && "current" },
          ...row.map((text, i) => el(i ? "td" : "th", { class: i === large && "large" }, text)),
        ),
      ),
    ),
  );

/** Why an order was refused, such as another tab's run. It holds only until that run ends. */
let refusal = "";
let wasTraining = false;
watch(["shown"], () => {
  const hasEnded = wasTraining && !isTraining();
  wasTraining = isTraining();
  if (hasEnded && state.notice === refusal) update({ notice: "" });
});

/** A button's action. @param {"retrain" | "stop-retraining" | "forget-training"} route */
const order = (route) => async (/** @type {MouseEvent} */ event) => {
  if (event.detail > 1) return; // a double click's second half may land on Stop, which has taken Train's place
  const { lesson, settings } = state;
  refusal = await post(route, { lesson, settings }).then(
    () => "",
    (error) => error.message,
  );
  update({ polls: state.polls + 1, notice: refusal });
};

/** @param {RetrainBlock} block */
export function retrain({ text, own, changed }) {
  const { place, message } = state.shown?.page.training ?? {};
  const busy = isTraining();
  const words = place
    ? `Number ${place} in the queue`
    : busy
      ? "Training…"
      : `${message ?? ""} ${text}`.trim();
  return el(
    "div",
    { class: "job-bar retrain", "data-testid": "retrain", "data-busy": String(busy) },
    busy
      ? button("Stop", order("stop-retraining"))
      : button(changed ? "Train with these settings" : "Train it again", order("retrain"), {
          class: "go",
        }),
    el("span", { role: "status" }, words),
    busy && el("progress", { "aria-label": "Training" }),
    own && !busy && button("Back to the stored run", order("forget-training"), { class: "plain link" }),
  );
}
