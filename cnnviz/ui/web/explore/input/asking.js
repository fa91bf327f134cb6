// A model that does not know how it takes its pictures is asked about before it is given one.

import { button, div, el } from "../../common/page/dom.js";
import { reopen } from "../models.js";
import { cannotBeRead, complain, isBlank, state, watch } from "../state.js";

export function askingFace() {
  let asking = false;

  async function settle() {
    if (asking || !state.network?.input.unknown.length) return;
    asking = true;
    try {
      const { settleModel } = await import("../../importing/dialog.js");
      const model = await settleModel(state.network.model);
      if (model) reopen(model);
    } finally {
      asking = false;
    }
  }

  const open = () => settle().catch(complain);
  const face = el(
    "div",
    { class: "face asking", onclick: open },
    div(
      "",
      el("p", {}, "It is not known how this model takes its pictures."),
      button("Settle that", () => {}, { class: "primary" }),
    ),
  );
  watch(["network", "source", "tab"], () => {
    face.hidden = !state.network?.input.unknown.length || state.tab !== "draw";
    face.classList.toggle("alone", cannotBeRead());
  });
  let last = state.source;
  watch(["source"], () => {
    if (
      state.source !== last &&
      !state.source.sample &&
      !isBlank() &&
      cannotBeRead() &&
      state.network?.model === state.model
    )
      open();
    last = state.source;
  });
  return face;
}
