// Back, Play, Step and speed, with the arrow keys and space.

import { button, div, el, isShown } from "../page/dom.js";

const SPEEDS = { Slow: 1, Medium: 5, Fast: 20, Fastest: 60 }; // steps a second
const LONGEST_WAIT_MS = 30_000;

/** Each player's steps, for a GIF. They yield how long to show each, in milliseconds. @type {Map<Element, () => AsyncGenerator<number>>} */
export const replays = new Map();

const sleep = (/** @type {number} */ milliseconds) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Wait for the page to catch up. @param {() => boolean} isReady */
export async function until(isReady) {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  while (!isReady()) {
    if (performance.now() > deadline) throw new Error("The page is still waiting for the server. Try again.");
    await sleep(25);
  }
}

/** Keys that a control would use belong to it. @param {KeyboardEvent} event */
export function isForControl({ target, key, ctrlKey, metaKey, altKey }) {
  const controls =
    key === " " || key === "Enter"
      ? "input, select, textarea, button, a, summary"
      : "input:not([type=checkbox]), select, textarea";
  return (
    ctrlKey ||
    metaKey ||
    altKey ||
    (target instanceof Element && target.closest(`${controls}, dialog, [role=menu]`) !== null)
  );
}

/** After a control is used with the pointer, space and the arrows should go to the player. @param {HTMLElement} controls */
export function releaseFocus(controls) {
  let byPointer = false;
  controls.addEventListener("pointerdown", () => {
    byPointer = true;
  });
  controls.addEventListener("keydown", () => {
    byPointer = false;
  });
  for (const [type, kind] of /** @type {const} */ ([
    ["click", HTMLButtonElement],
    ["change", HTMLSelectElement],
  ])) {
    controls.addEventListener(type, ({ target }) => byPointer && target instanceof kind && target.blur());
  }
}

/**
 * @param {object} steps
 * @param {(by: number) => boolean} steps.move One step either way. False if there is none to take.
 * @param {(recording?: boolean) => void} steps.rewind For Play at the last step, or for a GIF.
 * @param {() => () => void} steps.bookmark Returns a function that comes back to the present step.
 * @param {() => boolean} steps.ready False while the last step is not yet on screen.
 * @param {() => number} [steps.patience] How many times longer than usual to stay on a step.
 */
export function player({ move, rewind, bookmark, ready, patience = () => 1 }) {
  const speed = el(
    "select",
    { "aria-label": "Speed" },
    ...Object.entries(SPEEDS).map(([name, value]) =>
      el("option", { value, selected: name === "Medium" }, name),
    ),
  );
  const toggleButton = button("Play", toggle, { class: "play", title: "Space" });
  const element = div(
    "row player",
    button("‹ Back", () => step(-1), { "aria-label": "Back", title: "Left arrow" }),
    toggleButton,
    button("Step ›", () => step(1), { "aria-label": "Step", title: "Right arrow" }),
    speed,
  );
  let timer = 0;

  function pause() {
    clearTimeout(timer);
    timer = 0;
    toggleButton.textContent = "Play";
  }

  function later() {
    toggleButton.textContent = "Pause";
    timer = setTimeout(
      () => (isShown(element) && (!ready() || move(1)) ? later() : pause()),
      (1000 * patience()) / Number(speed.value),
    );
  }

  function toggle() {
    if (timer) return pause();
    if (!move(1)) rewind();
    later();
  }

  /** @param {number} by */
  function step(by) {
    pause();
    move(by);
  }

  addEventListener("keydown", (event) => {
    const action = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), " ": toggle }[event.key];
    if (!action || isForControl(event) || !isShown(element)) return;
    event.preventDefault();
    action();
  });
  /** From the start, it yields with each step on screen. However it ends, the page goes back to where it was. */
  async function* replay() {
    pause();
    const goBack = bookmark();
    rewind(true);
    try {
      do {
        await until(ready);
        await sleep(60); // for what is drawn a moment later
        yield (1000 * patience()) / Number(speed.value);
      } while (move(1));
    } finally {
      goBack();
      await until(ready);
    }
  }

  replays.set(element, replay);
  return { element, pause };
}
