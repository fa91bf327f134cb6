// Following a mouse, a finger or a pen over a canvas, and drawing its strokes.

import { MAX_POINTS, PAD_UNITS, PEN_WIDTH } from "../../generated/limits.js";
import { clamp, onPointerMove, pointerIn } from "../page/dom.js";

/** @typedef {number[]} Stroke x, y, x, y, … in whole pad units. */

const SMALLEST_MOVE = 3; // pad units; less is a tremor

/** @param {HTMLCanvasElement} canvas @param {Stroke[]} strokes */
export function drawStrokes(canvas, strokes, width = PEN_WIDTH) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(canvas.width / PAD_UNITS, 0, 0, canvas.width / PAD_UNITS, 0, 0);
  pen.clearRect(0, 0, PAD_UNITS, PAD_UNITS);
  pen.strokeStyle = getComputedStyle(canvas).color;
  pen.lineWidth = width * PAD_UNITS;
  pen.lineCap = pen.lineJoin = "round";
  pen.beginPath();
  for (const stroke of strokes) {
    pen.moveTo(stroke[0] - 0.1, stroke[1]); // a line of no length would not show as a dot
    for (let i = 0; i < stroke.length; i += 2) pen.lineTo(stroke[i], stroke[i + 1]);
  }
  pen.stroke();
}

/** @param {Stroke[]} strokes */
export const isFull = (strokes) => strokes.reduce((points, x) => points + x.length / 2, 0) >= MAX_POINTS;

/** @param {Stroke[]} strokes @param {number[]} point */
export const extended = (strokes, point) => [...strokes.slice(0, -1), [...(strokes.at(-1) ?? []), ...point]];

/** @param {HTMLCanvasElement} canvas @param {PointerEvent} event */
export function pointOf(canvas, event) {
  const { x, y, width, height } = pointerIn(canvas, event);
  const pixels = [clamp(x, 0, width), clamp(y, 0, height)];
  return pixels.map((at) => Math.round((PAD_UNITS * at) / width));
}

/**
 * The arrow keys move a pen, and space puts it down or lifts it.
 * @param {HTMLCanvasElement} canvas @param {Parameters<typeof followPen>[1]} on
 */
function followKeys(canvas, { press, move, lift }) {
  let [at, down] = [[PAD_UNITS / 2, 200], false];
  const held = new Set(); // two arrows make a diagonal
  Object.assign(canvas, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Drawing pad. The arrow keys move the pen, and space puts it down or lifts it.",
  });

  function show() {
    const [x, y] = at.map((units) => (units * canvas.clientWidth) / PAD_UNITS);
    const tip = `radial-gradient(circle at ${x}px ${y}px, transparent ${down ? 0 : 9}px, var(--accent) 0 12px, transparent 0)`;
    canvas.style.backgroundImage = canvas.matches(":focus-visible") ? tip : "";
  }

  canvas.addEventListener("keydown", (event) => {
    if (!/^(Arrow| $|Enter)/.test(event.key) || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key.startsWith("Arrow")) {
      held.add(event.key);
      const [last, height] = [at, Math.floor((PAD_UNITS * canvas.clientHeight) / canvas.clientWidth)];
      const by = (/** @type {string} */ less, /** @type {string} */ more) =>
        Math.round(height / 20) * (Number(held.has(more)) - Number(held.has(less)));
      at = [
        clamp(at[0] + by("ArrowLeft", "ArrowRight"), 0, PAD_UNITS),
        clamp(at[1] + by("ArrowUp", "ArrowDown"), 0, height),
      ];
      if (down) move(at, last);
    } else if (down) raise();
    else down = press(at, { button: 0, buttons: 1 });
    show();
  });

  function raise() {
    if (down) lift();
    down = false;
  }

  canvas.addEventListener("keyup", ({ key }) => held.delete(key));
  canvas.addEventListener("focus", show);
  canvas.addEventListener("blur", () => {
    raise();
    held.clear();
    show();
  });
  // After a stroke with the pointer, the arrow keys should go on stepping the player.
  canvas.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
}

/**
 * One pointer at a time, or the keyboard.
 * @param {HTMLCanvasElement} canvas
 * @param {object} on
 * @param {(point: number[], event: {button: number, buttons: number}) => boolean} on.press False to ignore it.
 * @param {(point: number[], last: number[]) => void} on.move
 * @param {() => void} on.lift
 * @param {() => void} on.resize The canvas has been wiped.
 */
export function followPen(canvas, on) {
  const { press, move, lift, resize } = on;
  followKeys(canvas, on);
  /** @type {{pointer: number, last: number[], time: number} | null} */
  let gesture = null;

  canvas.addEventListener("pointerdown", (event) => {
    const point = pointOf(canvas, event);
    if (gesture || !press(point, event)) return;
    canvas.setPointerCapture(event.pointerId);
    gesture = { pointer: event.pointerId, last: point, time: event.timeStamp };
  });
  onPointerMove(canvas, (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    // A fast pen makes several points a frame.
    const coalesced = event.getCoalescedEvents?.() ?? [];
    for (const each of coalesced.length ? coalesced : [event]) {
      const [point, { last, time }] = [pointOf(canvas, each), gesture];
      if (each.timeStamp < time || Math.hypot(point[0] - last[0], point[1] - last[1]) < SMALLEST_MOVE)
        continue;
      Object.assign(gesture, { last: point, time: each.timeStamp });
      move(point, last);
    }
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    if (gesture?.pointer !== event.pointerId) return;
    gesture = null;
    lift();
  });
  new ResizeObserver(() => {
    canvas.width = Math.round(canvas.getBoundingClientRect().width * devicePixelRatio) || 1;
    canvas.height = Math.round(canvas.getBoundingClientRect().height * devicePixelRatio) || 1;
    resize();
  }).observe(canvas);
}
