// The data maps that the server has made, and asking it for the rest, one after another.

import { job } from "../../common/api/jobs.js";
import { post } from "../../common/api/server.js";
import { createStore } from "../../common/page/store.js";
import { lend } from "../input/history.js";
import { complain, state, subject, update, watch } from "../state.js";

/** @import { LayerMap, MapPlan, NoMap, ProbeScores } from "../../generated/replies.js" */
/** @typedef {{pixels: CanvasRenderingContext2D, tile: number[]}} Sheet Every point's thumbnail, row by row. */

/** What holds only for one set of edits. */
const UNMADE = {
  maps: /** @type {Record<string, LayerMap>} */ (Object.create(null)),
  scores: /** @type {ProbeScores | null} */ (null),
};
const UNPLANNED = {
  ...UNMADE,
  plan: /** @type {MapPlan | null} */ (null),
  missing: /** @type {NoMap | null} */ (null),
  sheet: /** @type {Sheet | null} */ (null),
};

export const {
  state: made,
  update: updateMade,
  watch: watchMade,
} = createStore({
  ...UNPLANNED,
  /** The layers in the cards. Their maps come first. */
  featured: /** @type {string[]} */ ([]),
  /** The layer that was picked last, or that a link named. */
  chosen: /** @type {string | null} */ (null),
  /** Every layer is on screen. */
  all: false,
});

const isOpen = () => state.panel === "probes" && state.network?.task === "classes" && state.connected;
const plainSubject = () => ({ ...subject(), edits: [] });

/** @param {MapPlan} plan */
async function fetchSheet(plan) {
  const { url, tile } = await post("map-sheet", plainSubject());
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), {
    width: image.width,
    height: image.height,
  });
  const pixels = canvas.getContext("2d", { willReadFrequently: true });
  pixels?.drawImage(image, 0, 0);
  if (pixels && made.plan === plan) updateMade({ sheet: { pixels, tile } });
}

/** Find which data the model has now. Maps of the same data stay. */
export async function refreshPlan() {
  const { network } = state;
  try {
    const plan = await post("map-plan", plainSubject());
    if (network !== state.network) return;
    if ("whyNot" in plan) return updateMade({ ...UNPLANNED, missing: plan });
    if (plan.version !== made.plan?.version) updateMade({ ...UNPLANNED, plan });
    if (made.plan && !made.sheet) await fetchSheet(made.plan);
  } catch (error) {
    const missing = { whyNot: /** @type {Error} */ (error).message, download: null };
    if (network === state.network && !made.plan) updateMade({ missing });
  }
}

let latest = 0;

/** Put a point's picture on the pad. However many follow it, one Undo brings back the drawing. @param {number} point */
export async function openPoint(point) {
  const [ticket, { network }] = [++latest, state];
  try {
    const picture = await post("map-picture", { ...plainSubject(), version: made.plan?.version, point });
    if (ticket !== latest || network !== state.network || state.penDown) return;
    lend({ strokes: [], picture, sample: true, suits: network?.model });
    update({ tab: "draw" });
  } catch (error) {
    complain(/** @type {Error} */ (error));
    refreshPlan();
  }
}

/** Keeps `made` up to date while the tab is open, and returns the elements that show its progress. */
export function followMaps() {
  let asked = "";
  const mapping = job("layer-map", "Laying out a map…", (map, current) => {
    if (!current) return;
    if (map.version !== made.plan?.version) refreshPlan();
    else updateMade({ maps: Object.assign(Object.create(null), made.maps, { [asked]: map }) });
  });
  const probing = job("probes", "Fitting probes…", (scores, current) => current && updateMade({ scores }));

  function askForMore() {
    const { plan, maps, scores, featured, all } = made;
    const first =
      plan && isOpen() ? [...plan.stages, ...featured].filter((x) => plan.layers.includes(x)) : [];
    const layers = first.length && all ? [...first, ...(plan?.layers ?? [])] : first;
    const isUnmade = (/** @type {string} */ layer) => !maps[layer];
    asked = layers.find(isUnmade) ?? "";
    mapping.ask(asked ? { ...subject(), layer: asked } : null);
    probing.ask(first.length && !first.some(isUnmade) && !scores ? subject() : null);
    const onScreen = (all ? layers : featured).filter((layer) => maps[layer]);
    update({ mapLayers: plan && [...new Set(onScreen)] });
  }

  /** A request that is the same as the last would not be sent again. @param {Partial<typeof made>} forgotten */
  function forget(forgotten) {
    mapping.ask(null);
    probing.ask(null);
    updateMade(forgotten);
    askForMore();
  }

  watch(["network"], () => forget({ ...UNPLANNED, chosen: null }));
  watch(["edits"], () => forget(UNMADE));
  watch(["network", "panel", "connected"], () => {
    askForMore();
    if (isOpen()) refreshPlan();
  });
  watchMade(["plan"], () => forget({}));
  watchMade(["maps", "scores", "featured", "all"], askForMore);

  // The server drops what it has no room for, and has nothing after a restart.
  watch(["onMap", "penDown"], () => {
    const { onMap, penDown, mapLayers } = state;
    if (!onMap || penDown || asked || !mapLayers?.length || onMap.version === made.plan?.version) return;
    update({ onMap: null });
    forget(UNMADE);
  });
  return [mapping.status, probing.status];
}
