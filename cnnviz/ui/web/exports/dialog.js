// The Export dialog: any view as PNG or SVG, its steps as a GIF, and whatever numbers the page offers.

import { button, div, el, isShown, svg } from "../common/dom.js";
import { save } from "../common/files.js";
import { follow } from "../common/jobs.js";
import { replays } from "../common/player.js";
import { ROOT, withQuery } from "../common/server.js";
import { asSvg } from "./svg.js";

/** @typedef {(name: string, route: string, body: string | Blob) => Promise<void>} Run Save the file that a job makes. */

const MOST_FRAMES = 80; // as on the server
const GIF_SIZE = [1280, 960];
const LONGEST_SIDE = 16_000; // of a canvas
const MOST_PIXELS = 16_000_000; // on iOS, a larger canvas stays blank

/** @type {Promise<string> | undefined} */
let font;

/** A picture cannot reach the page's fonts, so it carries its own. */
async function fontFace() {
  const bytes = await (await fetch(new URL("web/fonts/inter-latin.woff2", ROOT))).arrayBuffer();
  const encoded = btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
  return `@font-face { font-family: Inter; font-weight: 100 900; src: url(data:font/woff2;base64,${encoded}); }`;
}

/** @param {HTMLElement} root @param {HTMLElement} view */
async function svgFile(root, view) {
  font ??= fontFace();
  const style = svg("style", {}, await font);
  root.classList.add("exporting");
  const picture = asSvg(view, getComputedStyle(root).getPropertyValue("--page"));
  root.classList.remove("exporting");
  picture.prepend(style);
  return new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
}

/** @param {Blob} file An SVG. @param {(width: number, height: number) => number[]} sizeFor @returns {Promise<Blob>} */
async function pngFile(file, sizeFor) {
  const image = el("img", { src: URL.createObjectURL(file) });
  await image.decode();
  const [width, height] = sizeFor(image.width, image.height).map(Math.round);
  const canvas = el("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(image, 0, 0, 1, 1, 0, 0, width, height); // its margin's colour, in case it is now smaller
  const scale = Math.min(width / image.width, height / image.height);
  context.drawImage(image, 0, 0, scale * image.width, scale * image.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob((blob) => resolve(blob ?? new Blob())));
}

/** @param {number[]} size @param {number[]} room @param {number} most */
const fitted = (size, room, most) =>
  size.map((length) => length * Math.min(room[0] / size[0], room[1] / size[1], most));

/** @param {HTMLElement} root @returns {[string, HTMLElement][]} */
function viewsIn(root) {
  const parts = [...root.querySelectorAll("[data-view], .card, .sheet .paper")].filter(
    (x) => x instanceof HTMLElement,
  );
  const named = parts
    .filter((part) => isShown(part) && !part.matches("a") && !part.parentElement?.closest(".card, .paper"))
    .map(
      (part) =>
        /** @type {[string, HTMLElement]} */ ([
          part.dataset.view ?? part.querySelector("h2")?.textContent ?? "",
          part,
        ]),
    );
  /** @type {[string, HTMLElement]} */
  const page = ["The whole page", root];
  return (root.matches(".lessons") ? [...named, page] : [page, ...named]).filter(([name]) => name);
}

/** @param {HTMLElement} root @param {import("../common/toolbar.js").Offers} offers */
export function openExports(root, offers) {
  const views = viewsIn(root);
  const menu = el("select", { "aria-label": "View" }, ...views.map(([name]) => el("option", {}, name)));
  const status = el("p", { role: "status", class: "muted" });
  const stop = new AbortController();
  const name = () =>
    `cnnviz ${root.querySelector("h1")?.lastChild?.textContent ?? "Explore"}, ${menu.value.toLowerCase()}`;
  const picture = () => svgFile(root, views[menu.selectedIndex][1]);

  /** One at a time, and any failure is told in the dialog. @param {() => Promise<unknown>} work */
  async function attempt(work) {
    if (dialog.ariaBusy) return;
    [dialog.ariaBusy, status.textContent] = ["true", "Working…"];
    status.textContent = await work().then(
      (note) => (typeof note === "string" ? note : "Saved."),
      (error) => error.message,
    );
    dialog.ariaBusy = null;
  }

  /** @type {Run} */
  async function fetchFile(file, route, body) {
    const encoded = await follow(route, body, stop.signal, (_, place) => {
      status.textContent = place ? `Number ${place} in the queue…` : "Working…";
    });
    if (encoded) save(file, new Blob([Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))]));
  }

  const replay = [...replays].find(
    ([player]) =>
      root.contains(player) && isShown(player) && getComputedStyle(player).visibility === "visible",
  )?.[1];

  async function gif() {
    const frames = [];
    let [milliseconds, size] = [0, /** @type {number[] | null} */ (null)];
    for await (milliseconds of replay?.() ?? []) {
      if (stop.signal.aborted || frames.length === MOST_FRAMES) break;
      status.textContent = `Recording step ${frames.length + 1}…`;
      frames.push(await pngFile(await picture(), (...own) => (size ??= fitted(own, GIF_SIZE, 1.5))));
    }
    const query = {
      sizes: frames.map((frame) => frame.size),
      milliseconds: Math.round(Math.max(milliseconds, 50)),
    };
    await fetchFile(`${name()}.gif`, withQuery("gif", query), new Blob(frames));
    return frames.length === MOST_FRAMES ? `Saved the first ${MOST_FRAMES} steps.` : "Saved.";
  }

  const png = async () =>
    save(
      `${name()}.png`,
      await pngFile(await picture(), (...own) =>
        fitted(own, [LONGEST_SIDE, LONGEST_SIDE], Math.min(Math.sqrt(MOST_PIXELS / (own[0] * own[1])), 2)),
      ),
    );
  const dialog = el(
    "dialog",
    { class: "question exports", "aria-label": "Export" },
    el(
      "form",
      { method: "dialog" },
      el("h2", {}, "Export"),
      div(
        "",
        el("h3", {}, "A picture for a slide"),
        div(
          "row",
          menu,
          button("PNG", () => attempt(png)),
          button("SVG", () => attempt(async () => save(`${name()}.svg`, await picture()))),
          replay && button("GIF of the steps", () => attempt(gif)),
        ),
      ),
      offers.numbers?.((...asked) => attempt(() => fetchFile(...asked))),
      div("row", el("button", { class: "primary" }, "Done"), status),
    ),
  );
  dialog.onclose = () => {
    stop.abort();
    dialog.remove();
  };
  root.append(dialog);
  dialog.showModal();
}
