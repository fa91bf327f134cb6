// What the Teach it tab knows.

import { hasLiveCamera } from "../../common/controls/camera.js";
import { createStore } from "../../common/page/store.js";
import { state as explore } from "../state.js";

/** @import { RecordedClass, ShownRecording, Teachable, Taught } from "../../generated/replies.js" */

/**
 * @typedef {object} Take A recording that has not been saved yet.
 * @property {number} id
 * @property {string} name Its class's.
 * @property {ShownRecording["split"]} split
 * @property {string[]} frames As data URLs.
 * @property {number} sent How many of them the server has.
 * @property {boolean} held
 * @property {boolean} failed
 */

/** Before the first recording there is no data set, and the classes are only here. */
export const NO_COLLECTION = {
  /** The key of the data set. */
  data: "",
  classes: /** @type {RecordedClass[]} */ (["Class 1", "Class 2"].map((name) => ({ name, recordings: [] }))),
  taught: /** @type {Taught | null} */ (null),
  split: /** @type {ShownRecording["split"]} */ ("train"),
  /** New names that the server has not confirmed yet, by the old ones. */
  renaming: /** @type {Map<string, string>} */ (new Map()),
  hint: "",
};

export const {
  state: teaching,
  update: updateTeaching,
  watch: watchTeaching,
} = createStore({
  ...NO_COLLECTION,
  /** They outlast their class and its data set, until they are saved or discarded. */
  takes: /** @type {Take[]} */ ([]),
  offered: /** @type {Teachable | null} */ (null),
  /** The network whose last layer is replaced. */
  start: "",
  /** How much of its weights has been downloaded, while that goes on. */
  downloaded: /** @type {number | null} */ (null),
  downloadFailed: false,
  /** How many steps are waiting for the server. */
  steps: 0,
  /** From asking for a new last layer until the page has laid it out. */
  learning: false,
  /** This visitor's place in the server's queue, if others are ahead. */
  place: 0,
  problem: "",
});

export const startingNetwork = () => teaching.offered?.starts.find(({ name }) => name === teaching.start);

export const bundledNetwork = () => teaching.offered?.starts.find(({ weak }) => weak);

/** What the live view shows while nothing has been taught. */
export const untaughtModel = () => (startingNetwork()?.download && bundledNetwork()?.name) || teaching.start;

/** The model that belongs in the live view. */
export const wantedModel = () => teaching.taught?.model ?? untaughtModel();

/** This page is itself changing the open model's file or its data, so that is no news. */
export const isReplacingModel = () => teaching.steps > 0 && explore.network?.model === teaching.taught?.model;

export const canRecord = () => hasLiveCamera() && Boolean(startingNetwork()) && !startingNetwork()?.download;

/** Its class was renamed or deleted elsewhere, so the user has to choose one for it. @param {Take} take */
export const isStray = ({ name, failed }) => failed && !teaching.classes.some((each) => each.name === name);

/** @param {RecordedClass} each @param {ShownRecording["split"]} [only] */
export const framesIn = ({ recordings }, only) =>
  recordings.reduce((sum, { split, count }) => sum + (!only || split === only ? count : 0), 0);
