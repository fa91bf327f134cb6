// Keeps the server's answers up to date with the rest of the state.

import { openChannel } from "../common/api/server.js";
import { range } from "../common/page/dom.js";
import { sendPictureAgain } from "./input/pictures.js";
import { isSame } from "./inspector/selection.js";
import { checkModel } from "./models.js";
import { narrow } from "./network/view.js";
import { cannotBeRead, isBlank, layerOf, NO_ANSWERS, SCENE, scene, state, update, watch } from "./state.js";

/** @import { Failure, NetworkInfo, SocketReplies, ViewNote } from "../generated/replies.js" */
/** @import { Maps, LayerView } from "../common/api/types.js" */
/** @import { Source } from "./state.js" */

const CROWDED = "Shrunk to fit this input, those digits are too small to read well. Try part of the page.";

/**
 * Cut a frame's bytes into maps.
 * @param {NetworkInfo} network @param {LayerView[]} views
 * @param {ViewNote[]} notes
 * @param {Int8Array} bytes
 */
function unpack(network, views, notes, bytes) {
  /** @type {Map<LayerView, Maps>} */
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

/** A segmentation's frame ends with each pixel's class, in two bytes. @param {NetworkInfo} network @param {Int8Array} bytes */
function winnersIn(network, bytes) {
  const [, rows, columns] = network.layers[network.layers.length - 1].shape;
  return new Uint16Array(bytes.slice(-2 * rows * columns).buffer);
}

/** The most active maps must not swap places under a moving pen. @param {LayerView} view */
function held(view) {
  const channels = state.penDown && view.count && state.frame?.maps.get(view)?.channels;
  const chosen = channels && state.network && channels.length < layerOf(state.network, view.layer).shape[0];
  return chosen ? { ...view, channels } : view;
}

/** On a phone most layers are far below the pad. They can wait for the pen to lift. @param {LayerView} view */
function isWanted({ layer }) {
  if (!(state.penDown && narrow.matches)) return true;
  const tile = document.querySelector(`.network [data-layer="${CSS.escape(layer)}"]`);
  return !tile || tile.getBoundingClientRect().top < innerHeight;
}

/** Lay the network out again, at the size that its input now has. @param {Record<string, number[]>} [shapes] By layer. */
function resize(shapes) {
  const { described, cell } = state;
  if (!described) return;
  const network = shapes
    ? {
        ...described,
        input: { ...described.input, shape: /** @type {[number, number, number]} */ (shapes.input) },
        layers: described.layers.map((layer) => ({ ...layer, shape: shapes[layer.name] })),
      }
    : described;
  const isGone = cell?.index?.some((at, axis) => at >= layerOf(network, cell.layer).shape[axis]);
  update({
    network,
    ...NO_ANSWERS,
    hover: null,
    trail: [],
    cell: cell && isGone ? { layer: cell.layer } : cell,
  });
}

/** The scene and views that `state.frame` answers. Pointing about needs no new maps. */
let framed = { scene: "", views: state.views };

const sceneKey = () => JSON.stringify([scene(), state.penDown]);

/** What the open tab needs besides the maps. */
function questions() {
  const { panel, cell, hover, kernel, trueClass, mapLayers, mapsFor } = state;
  const worked = panel === "arithmetic" && cell ? { ...cell, kernel, trueClass } : null;
  return {
    // On a phone the panel is far from the pad.
    cell: state.penDown && narrow.matches && !state.pinned ? null : worked,
    moving: state.penDown,
    hover: isSame(hover, worked) ? null : hover,
    extra: panel === "distort" ? "changes" : null,
    mapLayers: panel === "probes" ? mapLayers : null,
    mapsFor,
  };
}

function nextExchange() {
  const { network, source, cell, frame } = state;
  if (!network || isBlank() || cannotBeRead()) return null;
  const asked = { scene: sceneKey(), views: state.views };
  const kept = asked.scene === framed.scene && asked.views === framed.views ? frame : null;
  if (network.heavy && asked.scene !== framed.scene) update({ waiting: true });
  const views = kept
    ? []
    : Object.entries(state.views).flatMap(([part, own]) => (part === "network" ? own.filter(isWanted) : own));
  return {
    request: { scene: scene(), shape: network.input.shape, views: views.map(held), ...questions() },
    /** @param {SocketReplies["live"] | Failure} header @param {Int8Array} bytes */
    answered(header, bytes) {
      if (network.heavy && network.model === state.model) update({ waiting: false });
      if (network !== state.network || isBlank()) return;
      if ("shapes" in header) return resize(header.shapes);
      if ("blank" in header) return fail({ error: "No ink was found in that picture." }, source);
      if ("error" in header) return fail(header, source);
      framed = asked;
      const {
        prediction,
        several,
        found,
        explanation = null,
        hover: pointed = null,
        onMap = null,
        changes = null,
      } = header;
      const segments = header.segments && { ...header.segments, winners: winnersIn(network, bytes) };
      const frame = kept ?? {
        maps: unpack(network, views, header.views, bytes),
        prediction,
        several,
        found,
        segments,
        listed: header.listed,
      };
      // Left as it was if it has not changed, so that a button in it is not replaced under the pointer.
      const same = kept && JSON.stringify(explanation) === JSON.stringify(state.explanation);
      if (header.crowded && !kept) update({ notice: CROWDED });
      const hurried = Boolean(header.hurried);
      update({
        frame,
        hurried,
        explanation: same || hurried ? state.explanation : explanation,
        pointed,
        onMap,
        changes,
      });
      if (explanation && cell === state.cell && !cell?.index)
        update({ cell: { layer: explanation.layer, index: explanation.index } });
    },
  };
}

/** @param {Failure} header @param {Source} source */
function fail({ error, stale }, source) {
  update(NO_ANSWERS);
  if (stale === "model") checkModel();
  else if (stale === "picture") sendPictureAgain(source, error);
  else update({ notice: error });
}

export function startFeed() {
  const ask = openChannel("live", nextExchange, (connected) => update({ connected }));
  watch([...SCENE, "views", "penDown", "panel", "cell", "hover", "kernel", "trueClass", "mapLayers"], ask);
  watch(["source"], () => !state.source.picture && state.network !== state.described && resize());
  watch([...SCENE, "connected"], () => {
    // The last frame is about another drawing now, and no new one is coming.
    if (isBlank() || cannotBeRead() || (!state.connected && sceneKey() !== framed.scene)) update(NO_ANSWERS);
  });
}
