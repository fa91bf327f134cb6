// The Arithmetic tab: one cell worked out, and the controls that step through cells and layers.

import { levelOf, tint } from "../../shared/colour.js";
import { button, div, el, fill, span } from "../../shared/dom.js";
import { shapeText } from "../../shared/format.js";
import { refill } from "../../shared/morph.js";
import { isForControl, player } from "../../shared/player.js";
import { placeOf } from "../../shared/working/parts.js";
import { partsOf } from "../../shared/working/show.js";
import { classMenu } from "../panel/menus.js";
import { classesOf, isBlank, layerOf, state, update, watch } from "../state.js";
import { mapsFor } from "./maps.js";
import { follow, isSame, retrace, select, slide, walk, walkTo } from "./selection.js";

/** @import { Layer, Network } from "../../shared/types.js" */
/** @import { Context } from "../../shared/working/types.js" */

const WHILE_DRAWING_MS = 70;
const WALKING_PATIENCE = 15; // a sentence takes longer to read than a window does to slide

/** @param {Network} network @param {Layer} layer @returns {Context} */
function contextOf(network, layer) {
  const { mean, std } = network.input;
  return {
    layer,
    sources: layer.inputs.map((name) => layerOf(network, name)),
    classes: classesOf(network, layer),
    kernel: state.kernel,
    openKernel: (kernel) => update({ kernel, pinned: true }),
    follow: (source, index) => follow({ layer: source.name, index }),
    styleOf(source, value, channel) {
      if (source.name !== "input") return tint("activation", levelOf(value, source.limit));
      const pixel = value * std[channel % std.length] + mean[channel % mean.length];
      const inverted = network.input.preparation === "photo" && state.theme === "light"; // there, 1 is white
      return tint("ink", levelOf(inverted ? 1 - pixel : pixel, 1));
    },
  };
}

/** @param {HTMLElement} body */
function controls(body) {
  const by = el(
    "select",
    { "aria-label": "What a step is" },
    el("option", { value: "cell" }, "By cell"),
    el("option", { value: "part" }, "By operation"),
  );
  const partCount = () => body.querySelectorAll(".part").length;

  /** @param {number} direction */
  function move(direction) {
    if (state.walking) return walk(direction);
    const part =
      state.part > partCount() && direction > 0 ? 1 : Math.min(state.part, partCount()) + direction;
    if (by.value === "part" && part >= 1 && part <= partCount()) update({ part, pinned: true });
    else if (!slide(direction)) return false;
    else if (by.value === "part" && direction > 0) update({ part: 1 });
    update({ filling: true });
    return true;
  }

  function rewind() {
    const { cell, walking } = state;
    if (walking) walkTo("input");
    else if (cell?.index)
      select(
        { ...cell, index: cell.index.length === 3 ? [cell.index[0], 0, 0] : [0] },
        { filling: true, pinned: true },
      );
  }

  const ready = () => isSame(state.cell, state.working);
  const { element, pause } = player({
    move,
    rewind,
    ready,
    patience: () => (state.walking ? WALKING_PATIENCE : by.value === "part" ? 4 : 1),
  });
  element.append(by);
  by.onchange = () => update({ part: by.value === "part" ? 1 : Number.POSITIVE_INFINITY });
  watch(["pinned", "panel"], () => (state.pinned && state.panel === "arithmetic") || pause());
  watch(["working"], () => state.working || pause());
  watch(["source", "steps"], () => update({ filling: false }));
  watch(["trail"], () => state.trail.length && pause());
  watch(["walking"], () => {
    by.hidden = state.walking;
  });

  addEventListener("keydown", (event) => {
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (isForControl(event) || !element.checkVisibility() || !state.network || !state.pinned) return;
    if (event.key === "Escape") release();
    if (!down) return;
    event.preventDefault();
    const columns = layerOf(state.network, state.cell?.layer ?? "").shape[2] ?? 1;
    if (event.shiftKey) slide(0, down);
    else slide(down * columns);
  });
  return element;
}

const release = () =>
  update({ pinned: false, walking: false, filling: false, part: Number.POSITIVE_INFINITY });

export function inspector() {
  const [title, sentence] = [el("h2", { "data-testid": "inspected" }), span("sentence")];
  const body = el("div", { class: "working", "data-testid": "working", tabindex: -1 });
  const pin = button("Pin", () => (state.pinned ? release() : update({ pinned: true })), {
    class: "small",
    title: "Click a cell to pin it. Escape lets go.",
  });
  const back = button("Return", retrace, { class: "small", title: "Go back to the cell that you came from" });
  const truth = classMenu("True class", "none", "trueClass");
  const walkButton = button("Step through the network", () => (state.walking ? release() : walkTo("input")));

  function show() {
    const { network, working, walking, pinned } = state;
    const hadFocus = body.contains(document.activeElement);
    pin.textContent = pinned ? "Pinned" : "Pin";
    pin.ariaPressed = String(pinned);
    walkButton.ariaPressed = String(walking);
    pin.hidden = !working;
    back.hidden = state.trail.length === 0;
    truth.hidden = working?.form !== "softmax" || !network?.classes.length;
    if (!network || !working) {
      title.textContent = sentence.textContent = "";
      return fill(
        body,
        el(
          "p",
          { class: "empty" },
          isBlank() ? "Draw something, and then point at any cell to see how it was computed." : "",
        ),
      );
    }

    const layer = layerOf(network, working.layer);
    const context = contextOf(network, layer);
    const count = walking ? `${network.layers.indexOf(layer) + 2} of ${network.layers.length + 1} · ` : "";
    const shapes = [...context.sources.slice(0, 1), layer].map(({ shape }) => shapeText(shape)).join(" → ");
    title.textContent = `${count}${layer.label} · ${placeOf(layer, working.index, context.classes)}`;
    sentence.textContent = sentence.title = walking ? `${layer.sentence} (${shapes})` : layer.sentence;
    sentence.classList.toggle("muted", !walking);

    const [read, made] = mapsFor(working, context);
    body.dataset.form = working.form;
    const parts = div("", read, ...partsOf(working, context), made);
    for (const part of [...parts.querySelectorAll(".part")].slice(state.part)) part.classList.add("later");
    refill(body, ...parts.children);
    if (hadFocus && !body.contains(document.activeElement)) body.focus({ preventScroll: true });
  }

  watch(["source"], () => state.working || show());
  // Under a moving pen the maps come first. Nobody reads numbers that change faster than this.
  let due = false;
  function showSoon() {
    if (!state.penDown) return show();
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      show();
    }, WHILE_DRAWING_MS);
  }
  watch(["working", "kernel", "part", "pinned", "filling", "walking", "theme", "penDown"], showSoon);
  return {
    element: div("inspector", div("row caption", title, pin, back, sentence, truth), div("scroll", body)),
    controls: div("row controls", walkButton, controls(body)),
  };
}
