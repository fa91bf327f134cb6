// What an open block is drawn as: its layers or its parts, and what comes in from other blocks.

import { layerOf } from "../state.js";
import { blocksRound } from "./blocks.js";
import { headingOf } from "./layout.js";

/** @import { BlockInfo, LayerInfo, NetworkInfo } from "../../generated/replies.js" */

/**
 * @typedef {object} Step A layer, a part, or what comes in from another block.
 * @property {LayerInfo} layer Whose values it shows.
 * @property {string} title
 * @property {string[]} layers
 * @property {BlockInfo} [part]
 * @property {boolean} [comesIn]
 */

const MOST_SOURCES = 2;

/** @param {NetworkInfo} network @param {BlockInfo[]} path @returns {Step[]} */
function sourcesOf(network, path) {
  const { layers } = path[path.length - 1];
  const read = new Set(layers.flatMap((name) => layerOf(network, name).inputs));
  const outside = ["input", ...network.layers.map(({ name }) => name)]
    .filter((name) => read.has(name) && !layers.includes(name))
    .reverse();
  // A dense block's layers read dozens of others. The nearest stands for them.
  if (outside.length > MOST_SOURCES)
    return [
      {
        layer: layerOf(network, outside[0]),
        title: `Last of ${outside.length} inputs`,
        layers: outside,
        comesIn: true,
      },
    ];
  const blocks = outside.map((name) => blocksRound(name).find((each) => !path.includes(each))?.label);
  return outside.map((name, i) => {
    const layer = layerOf(network, name);
    const from = blocks[0] === blocks[1] ? layer.label.replace(`${path[0].label} · `, "") : blocks[i];
    const title = !blocks[i] ? "Input" : outside.length > 1 ? `From ${from}` : "In";
    return { layer, title, layers: [name], comesIn: true };
  });
}

/** @param {NetworkInfo} network @param {BlockInfo[]} path The open block, after those that it is in. @returns {Step[]} */
export function stepsOf(network, path) {
  const { parts, layers } = path[path.length - 1];
  const own = parts.length
    ? parts.map((part) => ({
        layer: layerOf(network, part.output),
        title: part.label,
        layers: part.layers,
        part,
      }))
    : layers.map((name) => {
        const layer = layerOf(network, name);
        const title = layer.output ? headingOf(layer) : layer.label;
        return { layer, title: title.replace(`${path[0].label} · `, ""), layers: [name] };
      });
  return [...sourcesOf(network, path), ...own];
}
