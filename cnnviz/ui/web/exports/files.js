// A view as an SVG file, and that as a PNG.

import { ROOT } from "../common/api/server.js";
import { until } from "../common/controls/player.js";
import { el, svg } from "../common/page/dom.js";
import { asSvg } from "./svg.js";

/** @typedef {{file: Blob, size: number[], pageColour: string}} Snapshot */

const FONTS = { "inter-latin": "U+0-10FFFF", "inter-greek": "U+370-3FF" };

/** @type {string | undefined} */
let fonts;

/** A picture cannot reach the page's fonts, so it carries its own. @param {[string, string]} font Its file, and its letters. */
async function fontFace([name, letters]) {
  const bytes = await (await fetch(new URL(`web/fonts/${name}.woff2`, ROOT))).arrayBuffer();
  const encoded = btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
  return `@font-face { font-family: Inter; font-weight: 100 900; unicode-range: ${letters}; src: url(data:font/woff2;base64,${encoded}); }`;
}

/** @param {HTMLElement} root @param {HTMLElement} view @returns {Promise<Snapshot>} */
export async function snapshot(root, view) {
  fonts ??= (await Promise.all(Object.entries(FONTS).map(fontFace))).join("\n");
  // A status is busy under video, so that a screen reader is quiet. That is not loading.
  const loading = '[aria-busy="true"]:not(dialog, [role="status"])';
  await until(() => !view.matches(loading) && !view.querySelector(loading));
  if (!view.isConnected) throw new Error("That part is no longer on the page.");
  const pageColour = getComputedStyle(root).getPropertyValue("--page");
  root.classList.add("exporting");
  try {
    const picture = asSvg(view, pageColour);
    picture.prepend(svg("style", {}, fonts));
    return {
      file: new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }),
      size: ["width", "height"].map((side) => Number(picture.getAttribute(side))),
      pageColour,
    };
  } finally {
    root.classList.remove("exporting");
  }
}

/** @param {Snapshot} snapshot @param {number} scale @param {number[]} room Before scaling. @returns {Promise<Blob>} */
export async function pngFile({ file, size, pageColour }, scale, room = size) {
  const image = el("img", { src: URL.createObjectURL(file) });
  await image.decode();
  const [width, height] = room.map((length) => Math.round(scale * length));
  const canvas = el("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.fillStyle = pageColour;
  context.fillRect(0, 0, width, height);
  context.drawImage(image, 0, 0, scale * size[0], scale * size[1]);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) =>
      blob ? resolve(blob) : reject(new Error("That is too large for a PNG here. Try a part of it, or SVG.")),
    ),
  );
}
