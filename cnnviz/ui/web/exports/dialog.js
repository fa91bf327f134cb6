// The Export dialog: any view as PNG or SVG, its steps as a GIF, and whatever numbers the page offers.

import { lastingWords } from "../common/api/connection.js";
import { save } from "../common/api/files.js";
import { follow } from "../common/api/jobs.js";
import { withQuery } from "../common/api/server.js";
import { replays } from "../common/controls/player.js";
import { button, div, el, isShown } from "../common/page/dom.js";
import { MAX_GIF_FRAMES } from "../generated/limits.js";
import { pngFile, snapshot } from "./files.js";
import { rememberScrolling } from "./staging.js";

/** @typedef {(name: string, route: "numbers" | `gif?${string}`, body: string | Blob) => Promise<void>} Run Save the file that a job makes. */

const GIF_SIZE = [1280, 960];
const LONGEST_SIDE = 16_000; // of a canvas
const MOST_PIXELS = 16_000_000; // on iOS, a larger canvas stays blank

/** @param {HTMLElement} root @returns {[string, HTMLElement][]} */
function viewsIn(root) {
  const sheet = root.querySelector("dialog[open] [data-view]");
  if (sheet instanceof HTMLElement) return [[sheet.dataset.view ?? "", sheet]];
  const parts = [...root.querySelectorAll("[data-view], .card, .stCard")].filter(
    (x) => x instanceof HTMLElement,
  );
  const named = parts
    .filter((part) => isShown(part) && !part.matches("a") && !part.parentElement?.closest(".card"))
    .map(
      (part) =>
        /** @type {[string, HTMLElement]} */ ([
          part.dataset.view ?? part.querySelector('h2, [data-testid="stCardLabel"]')?.textContent ?? "",
          part,
        ]),
    );
  /** @type {[string, HTMLElement]} */
  const page = ["The whole page", root];
  return (root.matches(".lessons") ? [...named, page] : [page, ...named]).filter(([name]) => name);
}

/** A view that loads only what is on screen listens for this, and loads the rest while the dialog is open. */
const announce = () => dispatchEvent(new Event("exports-toggled"));

/** @param {HTMLElement} root @param {import("../common/page/toolbar.js").Offers} offers */
export function openExports(root, offers) {
  const content = offers.content?.() ?? root;
  const views = viewsIn(content);
  const menu = el("select", { "aria-label": "View" }, ...views.map(([name]) => el("option", {}, name)));
  const status = el("p", { role: "status", class: "muted" });
  const stop = new AbortController();
  const name = () =>
    `cnnviz ${content.querySelector("h1")?.lastChild?.textContent ?? "Explore"}, ${menu.value.toLowerCase()}`;

  async function picture() {
    const shot = await snapshot(root, views[menu.selectedIndex][1]);
    if (stop.signal.aborted) throw new Error("The dialog was closed meanwhile, so nothing is saved.");
    return shot;
  }

  /** One at a time, and any failure is told in the dialog. @param {() => Promise<unknown>} work */
  async function attempt(work) {
    if (dialog.ariaBusy) return;
    [dialog.ariaBusy, status.textContent] = ["true", "Working…"];
    status.textContent = await work().then(
      (note) => (typeof note === "string" ? note : "Saved."),
      lastingWords,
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

  const front = root.querySelector("dialog[open]") ?? root;
  const replay = [...replays].find(
    ([player]) =>
      front.contains(player) && isShown(player) && getComputedStyle(player).visibility === "visible",
  )?.[1];

  /** A snapshot of each step. The page is then as it was. */
  async function record() {
    const steps = [];
    const scrollBack = rememberScrolling(root);
    let [milliseconds, more] = [0, false];
    try {
      for await (milliseconds of replay?.() ?? []) {
        more = steps.length === MAX_GIF_FRAMES;
        if (stop.signal.aborted || more) break;
        status.textContent = `Recording step ${steps.length + 1}…`;
        steps.push(await picture());
      }
    } finally {
      scrollBack();
    }
    return { steps, milliseconds, more };
  }

  async function gif() {
    const { steps, milliseconds, more } = await record();
    if (stop.signal.aborted) return "";
    status.textContent = "Working…";
    // One scale suits the largest step, so that nothing jumps from one to the next.
    const room = [0, 1].map((axis) => Math.max(...steps.map(({ size }) => size[axis])));
    const scale = Math.min(GIF_SIZE[0] / room[0], GIF_SIZE[1] / room[1], 1.5);
    const frames = [];
    for (const step of steps) frames.push(await pngFile(step, scale, room));
    const query = {
      sizes: frames.map((frame) => frame.size),
      milliseconds: Math.round(Math.max(milliseconds, 50)),
    };
    await fetchFile(`${name()}.gif`, withQuery("gif", query), new Blob(frames));
    return more ? `Saved the first ${MAX_GIF_FRAMES} steps.` : "Saved.";
  }

  async function png() {
    const shot = await picture();
    const [width, height] = shot.size;
    const scale = Math.min(
      LONGEST_SIDE / Math.max(width, height),
      Math.sqrt(MOST_PIXELS / (width * height)),
      2,
    );
    save(`${name()}.png`, await pngFile(shot, scale));
  }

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
          button("SVG", () => attempt(async () => save(`${name()}.svg`, (await picture()).file))),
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
    announce();
  };
  root.append(dialog);
  dialog.showModal();
  announce();
}
