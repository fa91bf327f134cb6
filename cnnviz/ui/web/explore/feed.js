// Keeps `state.network` and `state.frame` up to date with the rest of the state.

import { range } from "../shared/dom.js";
import { openChannel, post } from "../shared/server.js";
import { sendPictureAgain } from "./input/pictures.js";
import { complain, isBlank, layerOf, scene, state, update, watch } from "./state.js";

/** @import { Maps, Network, View } from "../shared/types.js" */

/**
 * Cut a frame's bytes into maps.
 * @param {Network} network @param {View[]} views
 * @param {{channels?: number[], size?: number[]}[]} notes How each answer differs from the whole layer.
 * @param {Int8Array} bytes
 */
function unpack(network, views, notes, bytes) {
  /** @type {Map<View, Maps>} */
  const maps = new Map();
  let at = 0;
  for (const [i, view] of views.entries()) {
    const { shape } = layerOf(network, view.layer);
    const [count, ...size] = shape.length === 3 ? shape : [1, 1, shape[0]];
    const channels = notes[i].channels ?? range(count);
    const [height, width] = notes[i].size ?? size;
    const cells = channels.map((_, n) =>
      bytes.subarray(at + n * height * width, at + (n + 1) * height * width),
    );
    at += channels.length * height * width;
    maps.set(view, { channels, height, width, cells });
  }
  return maps;
}

/** The most active maps must not swap places under a moving pen. @param {View} view */
function held(view) {
  const channels = state.penDown && view.count && state.frame?.maps.get(view)?.channels;
  return channels ? { ...view, channels } : view;
}

async function describe() {
  const { model } = state;
  try {
    const network = await post("describe", { model });
    if (model === state.model) update({ network, frame: null });
  } catch (error) {
    if (model !== state.model) return;
    update({ model: state.network?.model ?? "digits" });
    complain(/** @type {Error} */ (error));
  }
}

function nextExchange() {
  const { network, source } = state;
  if (!network || isBlank()) return null;
  const views = Object.values(state.views).flat();
  return {
    request: { scene: scene(), views: views.map(held) },
    /** @param {any} header @param {Int8Array} bytes */
    answered(header, bytes) {
      if (network !== state.network || isBlank()) return;
      if (header.views) {
        update({
          frame: { maps: unpack(network, views, header.views, bytes), prediction: header.prediction },
        });
        return;
      }
      update({ frame: null });
      if (header.stale === "model") describe();
      else if (header.stale === "picture") sendPictureAgain(source, header.error);
      else update({ notice: header.error ?? "No ink was found in that picture." });
    },
  };
}

export function startFeed() {
  const ask = openChannel(nextExchange, (connected) => update({ connected }));
  watch(["model"], () => state.model !== state.network?.model && describe());
  watch(["network", "source", "steps", "views", "penDown"], ask);
  // The last frame is about another drawing now, and no new one is coming.
  watch(["source", "steps", "network"], () => (isBlank() || !state.connected) && update({ frame: null }));
}
