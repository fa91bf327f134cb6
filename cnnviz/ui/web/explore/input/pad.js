// The drawing pad, for mouse, touch and pen. The ink never waits for the server.

import { button, clamp, div, el, onPointerMove, set, write } from "../../common/dom.js";
import { counted } from "../../common/format.js";
import { isBlank, state, update, watch } from "../state.js";
import { canUndo, replaceSource, undo } from "./history.js";
import { drawStrokes, ERASER_RADIUS, erase, PAD_UNITS } from "./strokes.js";

/** @import { Start } from "../state.js" */

const SMALLEST_MOVE = 3; // pad units; less is a tremor
const ERASER_END = 32; // a pen turned over, in PointerEvent.buttons

/** @param {Start} start */
export function pad({ penWidth, maxPoints }) {
  const canvas = el("canvas", {
    class: "pad",
    "data-testid": "pad",
    role: "img",
    "aria-label": "Drawing pad",
  });
  const picture = el("img", { class: "picture", alt: "The picture that the network is reading" });
  const hint = div("hint");
  const ring = el("div", { class: "eraser", style: `width: ${(200 * ERASER_RADIUS) / PAD_UNITS}%` });
  let erasing = false;
  /** @type {{pointer: number, erases: boolean, last: number[], time: number} | null} */
  let gesture = null;

  /** @param {PointerEvent} event */
  function pointOf(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share) => Math.round(PAD_UNITS * clamp(share, 0, 1)));
  }

  function isFull() {
    const full = state.source.strokes.reduce((points, stroke) => points + stroke.length / 2, 0) >= maxPoints;
    if (full) update({ notice: `The pad is full, at ${counted(maxPoints)} points. Undo or clear some.` });
    return full;
  }

  /** @param {PointerEvent} event */
  function press(event) {
    const erases = erasing || Boolean(event.buttons & ERASER_END);
    if (gesture || (event.button !== 0 && !erases) || (erases ? !state.source.strokes.length : isFull()))
      return;
    canvas.setPointerCapture(event.pointerId);
    const [point, { strokes, sample }] = [pointOf(event), state.source];
    gesture = { pointer: event.pointerId, erases, last: point, time: event.timeStamp };
    replaceSource({ strokes: erases ? erase(strokes, point, point) : [...(sample ? [] : strokes), point] });
    update({ penDown: true });
  }

  /** @param {PointerEvent} event */
  function move(event) {
    if (erasing)
      [ring.style.left, ring.style.top] = pointOf(event).map((units) => `${(100 * units) / PAD_UNITS}%`);
    if (gesture?.pointer !== event.pointerId) return;
    // A fast pen makes several points a frame.
    const coalesced = event.getCoalescedEvents?.() ?? [];
    for (const each of coalesced.length ? coalesced : [event]) {
      const [point, { last }, { strokes }] = [pointOf(each), gesture, state.source];
      if (each.timeStamp < gesture.time || Math.hypot(point[0] - last[0], point[1] - last[1]) < SMALLEST_MOVE)
        continue;
      Object.assign(gesture, { last: point, time: each.timeStamp });
      if (gesture.erases) update({ source: { strokes: erase(strokes, last, point) } });
      else if (!isFull())
        update({ source: { strokes: [...strokes.slice(0, -1), [...(strokes.at(-1) ?? []), ...point]] } });
    }
  }

  /** @param {PointerEvent} event */
  function lift(event) {
    if (gesture?.pointer !== event.pointerId) return;
    gesture = null;
    if (isBlank()) setErasing(false);
    update({ penDown: false });
  }

  canvas.addEventListener("pointerdown", press);
  canvas.addEventListener("lostpointercapture", lift);
  onPointerMove(canvas, move);

  /** @param {boolean} on */
  function setErasing(on) {
    erasing = on;
    set(eraseButton, "aria-pressed", String(on));
    canvas.classList.toggle("erasing", on);
  }

  /** Every tool brings the pad back into view. @param {string} label @param {() => void} act */
  const tool = (label, act) =>
    button(
      label,
      () => {
        act();
        update({ tab: "draw" });
      },
      { "data-testid": label.toLowerCase() },
    );
  const eraseButton = tool("Erase", () => setErasing(!erasing));
  const undoButton = tool("Undo", undo);
  const clearButton = tool("Clear", () => isBlank() || replaceSource({ strokes: [] }));

  function redraw() {
    const { source } = state;
    drawStrokes(canvas, source.strokes, penWidth);
    picture.hidden = !source.picture;
    if (source.picture) picture.src = source.picture.preview;
    write(hint, isBlank() ? "Draw here" : source.sample ? "A sample. Draw your own over it." : "");
    hint.classList.toggle("alone", isBlank());
    undoButton.disabled = !canUndo();
    eraseButton.disabled = source.strokes.length === 0;
    if (!gesture?.erases && (source.sample || eraseButton.disabled)) setErasing(false);
  }

  watch(["source", "theme"], redraw);
  new ResizeObserver(() => {
    canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio) || 1;
    drawStrokes(canvas, state.source.strokes, penWidth);
  }).observe(canvas);
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (canvas.isConnected && !typing && (event.ctrlKey || event.metaKey) && event.key === "z") undo();
  });

  return {
    surface: div("surface", picture, canvas, ring, hint),
    tools: div("row tools", eraseButton, undoButton, clearButton),
  };
}
