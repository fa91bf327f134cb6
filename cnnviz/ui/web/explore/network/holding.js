// A wide layer's maps must not swap places under a moving pen, or from frame to frame of video.
// So they are held, and now and then those that no longer show much are replaced.

import { isBlank, layerOf, state, watch } from "../state.js";

/** @import { LayerView, Maps } from "../../common/api/types.js" */

const REVIEW_MS = 1000;

export function holder() {
  /** The maps that each view showed last, and the class that they were chosen for. @type {WeakMap<LayerView, {channels: number[], mapsFor: number | null}>} */
  let lastShown = new WeakMap();
  let reviewedAt = 0;
  watch(["source"], () => {
    if (isBlank()) lastShown = new WeakMap();
  });

  /** @param {LayerView} view @param {boolean} reviewing */
  function steady(view, reviewing) {
    const last = view.count && !view.channels && lastShown.get(view);
    const channels = last && last.mapsFor === state.mapsFor && last.channels;
    if (!channels || !state.network || channels.length >= layerOf(state.network, view.layer).shape[0])
      return view;
    const lacksOne = view.including?.some((channel) => !channels.includes(channel));
    return reviewing || lacksOne ? { ...view, keeping: channels } : { ...view, channels };
  }

  return {
    /** @param {LayerView[]} views */
    steadied(views) {
      const isMoving = state.penDown || state.filming || state.live;
      const reviewing = performance.now() > reviewedAt + REVIEW_MS;
      if (views.length && (reviewing || !isMoving)) reviewedAt = performance.now();
      return isMoving ? views.map((view) => steady(view, reviewing)) : views;
    },
    /** @param {Map<LayerView, Maps>} maps @param {number | null} mapsFor */
    note(maps, mapsFor) {
      for (const [view, { channels }] of maps) lastShown.set(view, { channels, mapsFor });
    },
  };
}
