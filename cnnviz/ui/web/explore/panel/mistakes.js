// A data set's picture on the pad, and going from one of the model's mistakes to the next.

import { job } from "../../common/api/jobs.js";
import { post } from "../../common/api/server.js";
import { createStore } from "../../common/page/store.js";
import { lend } from "../input/history.js";
import { complain, labelled, state, subject, update, watch } from "../state.js";

/** @import { LabelledPicture, MistakeList } from "../../generated/replies.js" */

export const {
  state: mistakes,
  update: updateMistakes,
  watch: watchMistakes,
} = createStore({
  list: /** @type {MistakeList | null} */ (null),
  /** The row that is on its way to the pad, so that quick presses all count. */
  coming: /** @type {number | null} */ (null),
});

const plainSubject = () => ({ ...subject(), edits: [] });

/** The picture's place in the list, from 0, or −1 if it is not there. */
export const place = () => mistakes.list?.rows.indexOf(mistakes.coming ?? labelled()?.row ?? -1) ?? -1;

/** From a picture that is not in the list, Next leads to the first. @param {number} by */
export const neighbour = (by) => mistakes.list?.rows[place() + by];

/** @param {number} by */
export async function stepMistakes(by) {
  const row = neighbour(by);
  if (row === undefined) return;
  const isOnItsWay = mistakes.coming !== null;
  updateMistakes({ coming: row });
  if (isOnItsWay) return; // a held key skips pictures, and queues none
  try {
    while (mistakes.coming !== null && mistakes.coming !== labelled()?.row) {
      const { source, network } = state;
      const picture = await post("picture-at", {
        ...plainSubject(),
        data: labelled()?.data,
        row: mistakes.coming,
      });
      if (source !== state.source || network !== state.network) break;
      lend({ strokes: [], picture, among: source.among ?? {} });
    }
  } catch (error) {
    complain(/** @type {Error} */ (error));
  }
  updateMistakes({ coming: null });
}

/** A link names a row of some data, or a run's picture. @param {URLSearchParams} link @param {string} model */
export async function openLabelled(link, model) {
  const whole = (/** @type {string} */ key) =>
    /^\d{1,9}$/.test(link.get(key) ?? "") ? Number(link.get(key)) : undefined;
  const [example, row] = [link.get("example"), whole("row")];
  if (!example && row === undefined) throw new Error("That link does not say which picture to open.");
  const picture = await (example
    ? post("picture-now", { model, picture: example })
    : post("picture-at", { model, data: link.get("data"), row }));
  const among = { part: link.get("part") ?? undefined, true: whole("true"), predicted: whole("predicted") };
  lend({ strokes: [], picture, among: example?.includes("/samples/") ? undefined : among });
}

/** Each model numbers its classes its own way, and the data may have changed. @param {LabelledPicture} before */
async function describeAgain(before) {
  const { network } = state;
  const isCurrent = () => network === state.network && labelled() === before;
  try {
    const picture = await post("picture-now", { ...plainSubject(), picture: before.id });
    if (isCurrent() && JSON.stringify(picture) !== JSON.stringify(before))
      update({ source: { ...state.source, picture } });
  } catch (error) {
    const { message, cause } = /** @type {Error} */ (error);
    if (!isCurrent() || cause === "unreachable") return;
    update({
      source: { strokes: [], sample: true },
      notice: "",
      news: `${message} This is a sample instead.`,
    });
  }
}

/** Keeps the true class and the list up to date, and returns the element that shows the list's progress. */
export function followMistakes() {
  let described = state.described;
  watch(["described"], () => {
    const [picture, { source }] = [labelled(), state];
    // A cell of one model's confusion matrix is no cell of another's.
    if (source.among && described && state.described?.model !== described.model && !state.link)
      update({ source: { ...source, among: {} } });
    described = state.described;
    if (picture && described) describeAgain(/** @type {LabelledPicture} */ (labelled()));
  });

  let marked = /** @type {number | null} */ (null);
  watch(["source", "network", "live"], () => {
    const number = labelled()?.trueClass ?? null;
    const trueClass = number !== null && number < (state.network?.classes.length ?? 0) ? number : null;
    if (trueClass !== null || marked !== null) update({ trueClass });
    marked = trueClass;
  });

  const listing = job(
    "mistakes",
    "Counting the mistakes…",
    (list, current) => current && updateMistakes({ list }),
  );
  let listedFor = state.network;
  watch(["source", "network", "panel", "live"], () => {
    const [picture, { network, source, panel }] = [labelled(), state];
    if (network !== listedFor) listing.ask(null); // the data may have changed, though the request has not
    listedFor = network;
    // Only a link's picture is worth scoring all the data for unseen.
    const isWanted = network && picture && picture.trueClass !== null && (source.among || panel === "truth");
    const request = isWanted ? { ...plainSubject(), data: picture.data, ...source.among } : null;
    if (listing.ask(request)) updateMistakes({ list: null });
  });
  return listing.status;
}
