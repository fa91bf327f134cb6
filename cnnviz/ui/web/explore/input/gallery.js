// The samples: drawings, a few puzzles, and digits from MNIST's test set.

import { button, div, el, svg } from "../../common/dom.js";
import { update } from "../state.js";
import { replaceSource } from "./history.js";
import { PAD_UNITS } from "./strokes.js";

/** @import { Start } from "../state.js" */

/** @param {Start} start @param {(file: File) => void} open */
export function galleryFace({ drawings, pictures, penWidth }, open) {
  /** @param {string} name @param {Element} thumbnail @param {() => void} choose */
  const sample = (name, thumbnail, choose) =>
    button(thumbnail, choose, { class: "plain", title: name, "aria-label": `Sample: ${name}` });

  const drawn = drawings.map(({ name, strokes }) => {
    const lines = strokes.map((points) => svg("polyline", { points }));
    return sample(
      name,
      svg("svg", { viewBox: `0 0 ${PAD_UNITS} ${PAD_UNITS}`, "stroke-width": penWidth }, ...lines),
      () => {
        replaceSource({ strokes, sample: true });
        update({ tab: "draw" });
      },
    );
  });
  const scanned = pictures.map(({ name, url }) =>
    sample(name, el("img", { src: url, alt: "" }), async () =>
      open(new File([await (await fetch(url)).blob()], name)),
    ),
  );
  return div("face gallery", ...drawn, ...scanned);
}
