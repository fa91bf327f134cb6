// The Data map tab: a row of maps or, enlarged, one large map under a strip of every layer's.

import { button, div, fill, range, span, typeScale, write } from "../../common/page/dom.js";
import { card, step } from "../data-map/cards.js";
import { followMaps, made, updateMade, watchMade } from "../data-map/maps.js";
import { caption, howToRead, noMap } from "../data-map/notes.js";
import { state, UNSETTLED, update, watch } from "../state.js";

const CARD_PIXELS = 290; // the least width of a map with its nearest pictures
const wide = matchMedia("(min-width: 1001px)"); // there is room to enlarge the panel

/** Why this tab cannot work, if it cannot. Whether there is data, only the server knows. */
export function whyNoMap() {
  if (state.network?.task !== "classes")
    return "A data map shows pictures coming apart into classes, so it needs a classifier, such as digits.";
  return state.network.input.unknown.length ? UNSETTLED : "";
}

export function probes() {
  /** The layers that were picked: for each small card, and last for the large one. @type {Map<object, string>} */
  const picked = new Map();
  /** @param {number} neighbours */
  function newCard(neighbours) {
    const own = card((layer) => pick(own, layer), neighbours);
    return own;
  }
  const [small, large] = [range(4).map(() => newCard(4)), newCard(8)];
  const [strip, row, notes, source] = [div("map-strip"), div("map-row"), howToRead(), span("")];
  const more = button("How to read it", () => update({ enlarged: true }), { class: "plain link" });
  const warning = ". Neighbours on a map are alike, but gaps and cluster sizes mean little.";
  const foot = div("map-foot", span("muted", source, warning), more, ...followMaps());
  const body = div("data-map", strip, row, foot);
  /** @type {ReturnType<typeof card>[]} */
  let cards = [];
  /** @type {ReturnType<typeof step>[]} */
  let steps = [];
  let room = 1;

  /** @param {object} card @param {string} layer */
  function pick(card, layer) {
    picked.set(card, layer);
    arrange();
  }

  function arrange() {
    const [stages, all] = [made.plan?.stages ?? [], state.enlarged && wide.matches];
    const wanted = all ? [large] : small.slice(0, Math.min(room, stages.length));
    if (wanted.length !== cards.length || wanted[0] !== cards[0])
      fill(row, ...wanted.map(({ element }) => element));
    cards = wanted;
    body.classList.toggle("whole", all);
    if (notes.parentNode !== (all ? large.side : body)) (all ? large.side : body).append(notes);
    // A card on its own goes on to each stage as it is made.
    const usual = (/** @type {number} */ i) =>
      cards.length > 1
        ? stages[Math.round((i * (stages.length - 1)) / (cards.length - 1))]
        : (stages.findLast((layer) => made.maps[layer]) ?? stages[0]);
    const featured = made.plan ? cards.map((each, i) => picked.get(each) ?? usual(i)) : [];
    if (all !== made.all || String(featured) !== String(made.featured)) updateMade({ featured, all });
    show();
  }

  function show() {
    if (state.panel !== "probes" || !made.plan) return;
    for (const [i, each] of cards.entries()) each.show(made.featured[i]);
    if (made.all) for (const each of steps) each.show(made.featured[0]);
  }

  watchMade(["plan"], () => {
    picked.clear();
    steps = (made.plan?.layers ?? []).map((name) => step(name, (layer) => pick(large, layer)));
    fill(strip, ...steps.map(({ element }) => element));
    write(source, caption());
  });
  const waiting = div("empty", "Finding the model's pictures…");
  watchMade(["plan", "missing", "maps"], () => {
    body.hidden = !made.plan;
    waiting.hidden = Boolean(made.plan || made.missing);
    arrange();
  });
  watchMade(["scores", "sheet"], show);
  watch(["enlarged", "panel"], arrange);
  watch(["onMap", "theme", "penDown"], show);

  const element = div("map-tab", noMap(), waiting, body);
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width) return;
    if (!(state.enlarged && wide.matches))
      room = wide.matches ? Math.max(Math.floor(contentRect.width / (CARD_PIXELS * typeScale())), 1) : 1;
    requestAnimationFrame(arrange);
  }).observe(element);
  return element;
}
