// The tab of what excites each channel: inputs optimised for it, beside its strongest real patches.

import { job } from "../../common/api/jobs.js";
import { button, clamp, div, el, fill, range, span, typeScale, write } from "../../common/page/dom.js";
import { picturesFrom } from "../data-map/notes.js";
import { checkModel } from "../models.js";
import { observeAfresh } from "../network/layout.js";
import { layerOf, SCENE, scene, state, subject, watch } from "../state.js";
import { attachOffer } from "./attaching.js";
import { galleryBar } from "./gallery-bar.js";
import { largeCard, PATCHES_A_CARD, smallCard } from "./gallery-cards.js";
import { gallery, go, scoresOf, stagesOf, watchGallery } from "./gallery-state.js";

/** @import { Ideal, NetworkInfo, RealPatches } from "../../generated/replies.js" */
/** @import { Card, Channel } from "./gallery-cards.js" */
/** @import { Stage } from "./gallery-state.js" */

// In pixels. A line of text grows in presenter mode.
const [GAP, LINE, SMALLEST, USUAL, LARGEST] = [8, 18, 40, 100, 200];
const LONG = 1 + 1 / PATCHES_A_CARD; // a card's pictures together, as a multiple of the large one
const MOST_ROWS = 5;
const MOST_CARDS = 60; // the server takes 64 at once

/** Why this tab cannot work, if it cannot. */
export const whyNoFeatures = () =>
  state.network && stagesOf(state.network).length === 0
    ? "This shows what excites a filter or a class, and this model has neither."
    : "";

/**
 * How many cards fit, and their width. With room for only one row, the patches go beside the optimised
 * input and not under it, so that it can have all the height.
 * @param {HTMLElement} room @param {number} headings Lines of them.
 */
function fit(room, headings) {
  const line = LINE * typeScale();
  const [width, height] = [room.clientWidth + GAP, room.clientHeight - headings * line];
  const rows = clamp(Math.floor(height / (USUAL * LONG + line)), 1, MOST_ROWS);
  const pictures = height / rows - line - 2;
  const widest = clamp(rows > 1 ? pictures / LONG : pictures * LONG, SMALLEST, LARGEST);
  const columns = Math.min(Math.ceil(width / (widest + GAP)), Math.floor(MOST_CARDS / rows));
  return { rows, columns, side: Math.floor(Math.min(widest, width / columns - GAP)) };
}

/** Evenly spread, with the first and the last. @param {Stage[]} stages @param {number} count */
const spread = (stages, count) =>
  stages.length <= count
    ? stages
    : range(count).map((i) => stages[Math.round((i * (stages.length - 1)) / Math.max(count - 1, 1))]);

/** @param {RealPatches} found */
function sourceOf({ data, download, searched, withOwn }) {
  if (data) return `The patches are from ${picturesFrom(searched, data)}.`;
  const lack = download ? `“${download.title}” is not here yet` : "This model has no data set here";
  const sources = [searched > 0 && `its ${searched} samples`, withOwn && "your picture"].filter(Boolean);
  return sources.length
    ? `${lack}, so the patches are only from ${sources.join(" and ")}.`
    : `${lack}, and there is no picture that it can read, so there are no patches.`;
}

/** The likeliest classes for the picture on the pad, where there are too many to show them all. */
function likeliestClasses() {
  const listed = state.frame?.prediction?.classes ?? [];
  return listed.length < (state.network?.classes.length ?? 0) ? listed : [];
}

/** @param {Channel} channel */
const keyOf = ({ layer, index }) => `${index} ${layer}`;

export function excite() {
  const [bar, room, meaning, source] = [galleryBar(), div("room"), span(""), span("")];
  source.dataset.testid = "patch-source";
  /** In the order that they are worked out. @type {Map<string, Card>} */
  let cards = new Map();
  /** What has arrived for this page, so that it outlasts a change of theme or size. @type {Map<string, {ideal?: Ideal, patches?: RealPatches}>} */
  let arrived = new Map();
  let [laidOut, about] = ["", ""];
  /** As the tab opened, so that the overview holds still under the pen. @type {number[]} */
  let likeliest = [];

  const downloading = job("download-data", "Downloading…", () => {
    checkModel(); // the other tabs can use it too
    searching.ask(null); // a request that is the same as the last would not be sent again
    ask();
  });
  const download = button("", () => {}, { class: "plain link", hidden: true });

  /** @param {RealPatches} found */
  function showSource(found) {
    write(source, sourceOf(found));
    download.hidden = !found.download;
    write(download, `Download it (${found.download?.megabytes} MB)`);
    download.onclick = () => {
      downloading.ask(null);
      downloading.ask({ data: found.download?.data });
    };
  }

  /** @param {Channel} channel @param {{ideal?: Ideal, patches?: RealPatches}} news */
  function receive(channel, news) {
    const key = keyOf(channel);
    arrived.set(key, { ...arrived.get(key), ...news });
    if (news.ideal) cards.get(key)?.showIdeal(news.ideal);
    if (news.patches) cards.get(key)?.showPatches(news.patches);
    if (news.patches) showSource(news.patches);
  }
  const optimising = job("ideal", "Optimising…", (ideal, current) => current && receive(ideal, { ideal }));
  const searching = job(
    "patches",
    "Searching…",
    (patches, current) => current && receive(patches, { patches }),
  );

  /** @param {NetworkInfo} network @param {string} layer */
  function layOutOne(network, layer) {
    const card = largeCard(network, { layer, index: gallery.index }, meaning);
    room.classList.toggle("tall", room.clientHeight > room.clientWidth / 3);
    fill(room, card.element);
    bar.show({ first: gallery.index, size: 1, total: layerOf(network, layer).shape[0] });
    return [card];
  }

  /** One layer's channels, or a few from each of several stages side by side. @param {NetworkInfo} network */
  function layOutPage(network) {
    const { rows, columns, side } = fit(room, gallery.layer ? 0 : 1);
    const stages = gallery.layer ? [{ layer: gallery.layer, label: "" }] : spread(stagesOf(network), columns);
    const across = Math.floor(columns / stages.length);
    const counts = stages.map(({ layer }) => layerOf(network, layer).shape[0]);
    const [size, total] = [rows * across, Math.max(...counts)];
    const first = gallery.index - (gallery.index % size);
    const leading = gallery.layer ? [] : likeliest;
    const groups = stages.map(({ layer }, i) =>
      [...new Set([...(layer === scoresOf(network) ? leading : []), ...range(counts[i])])]
        .slice(first, first + size)
        .map((index) => smallCard(network, { layer, index })),
    );
    const sections = stages.map(({ layer, label }, i) =>
      el(
        "section",
        { style: `--side: ${side}px; --across: ${across}`, "aria-label": label || null },
        label && button(label, () => go({ layer, index: 0 }), { class: "plain stage-name", title: label }),
        ...groups[i].map(({ element }) => element),
      ),
    );
    fill(room, div(rows > 1 ? "stages" : "stages low", ...sections));
    const order = leading.length ? ` Top ${leading.length} classes first.` : "";
    write(
      meaning,
      `Large: an input optimised to excite the channel. Small: its strongest real patches.${order}`,
    );
    bar.show({ first, size, total });
    return groups.flat(); // the early layers are the quickest, so they come first
  }

  function ask() {
    const { network, panel, connected, penDown } = state;
    const channels = [...cards.values()].map(({ channel }) => channel);
    const on = panel === "excite" && connected && channels.length > 0;
    optimising.ask(on ? { ...subject(), channels } : null);
    if (on && penDown) return;
    const count = gallery.open ? undefined : PATCHES_A_CARD;
    // The input joins in where there is no data set, unless it is live video or one of the sample drawings.
    const withInput = !(network?.data || state.live || (state.source.sample && !state.source.picture));
    searching.ask(on ? { ...(withInput ? scene() : subject()), channels, count } : null);
  }

  function show() {
    const { network, panel, theme } = state;
    const shown = panel === "excite" && network && !whyNoFeatures() && room.clientWidth > 0;
    const now = JSON.stringify([subject(), network?.data?.version]);
    if (!shown || now !== about) likeliest = [];
    if (shown && !likeliest.length) likeliest = likeliestClasses();
    const { layer, index, open } = gallery;
    const wanted = JSON.stringify(
      shown && [now, layer, index, open, likeliest, theme, room.clientWidth, room.clientHeight],
    );
    if (wanted === laidOut) return ask();
    if (now !== about) {
      [arrived, source.textContent, download.hidden] = [new Map(), "", true];
      for (const each of [searching, optimising]) each.ask(null); // the data is no part of a request
    }
    [laidOut, about] = [wanted, now];
    const hadFocus = room.contains(document.activeElement) || document.activeElement === bar.back;
    fill(room);
    const made = !shown
      ? []
      : gallery.open && gallery.layer
        ? layOutOne(network, gallery.layer)
        : layOutPage(network);
    cards = new Map(made.map((card) => [keyOf(card.channel), card]));
    arrived = new Map([...arrived].filter(([key]) => cards.has(key)));
    for (const [key, { channel }] of cards) receive(channel, arrived.get(key) ?? {});
    const chosen = cards.get(keyOf({ layer: gallery.layer ?? "", index: gallery.index })) ?? made[0];
    if (hadFocus) (gallery.open ? bar.back : chosen?.element)?.focus({ preventScroll: true });
    ask();
  }

  const resized = new ResizeObserver(show);
  // After the update that caused it, when the panel has shown this tab and the gallery has followed the page.
  const soon = () =>
    queueMicrotask(() => {
      show();
      if (state.panel === "excite" && !room.clientWidth) observeAfresh(resized, room);
    });
  watch(["network", "edits", "panel", "connected", "theme"], soon);
  watchGallery(["layer", "index", "open"], soon);
  watch([...SCENE, "penDown"], () => state.panel === "excite" && !state.penDown && soon());
  watch(
    ["frame"],
    () => state.panel === "excite" && !likeliest.length && likeliestClasses().length && soon(),
  );
  resized.observe(room);

  bar.element.append(div("row statuses", downloading.status, searching.status, optimising.status));
  return div(
    "excite",
    bar.element,
    room,
    el("p", { class: "about muted" }, meaning, " ", source, " ", download, " ", attachOffer("excite")),
  );
}
