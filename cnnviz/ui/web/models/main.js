// The Models page: those that come with cnnviz, and the user's own.

import { chooser } from "../common/api/files.js";
import { post, ROOT, withQuery } from "../common/api/server.js";
import { downloadWeights } from "../common/api/weights.js";
import { ignoreSecondClicks } from "../common/controls/clicks.js";
import { ask, askName } from "../common/controls/dialog.js";
import { tiles } from "../common/figures/tiles.js";
import { button, div, el, span } from "../common/page/dom.js";
import { pageLink } from "../common/page/links.js";
import { createPage, newestOnly } from "../common/page/page.js";
import { counted, fileSize, shapeText } from "../common/text/format.js";
import { importModel, settleModel } from "../importing/dialog.js";

/** @import { FirstFilters } from "../generated/replies.js" */

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {string} group
 * @property {number | null} bytes Null for a folder, or a link to nothing.
 * @property {boolean} isFolder
 * @property {boolean} sharesName With one of cnnviz's own networks.
 * @property {number | null} download Megabytes, if it is published weights that are damaged.
 * @property {number} saved
 * @property {string} [problem] If there is one, nothing below is known.
 * @property {number[]} input
 * @property {number} layers
 * @property {number} parameters
 * @property {string[]} classes The first few.
 * @property {number} classCount
 * @property {boolean} trainable
 * @property {boolean} unknown How it takes its pictures.
 * @property {string | null} dataset
 * @property {string | null} data
 * @property {FirstFilters | null} filters
 */

const page = createPage("models", {
  models: /** @type {Model[] | null} */ (null),
  owner: true,
  classroom: false,
});
const { state, update } = page;

const REFRESH_MS = 10_000;
const newest = newestOnly();

async function refresh() {
  const { models, ...others } = await newest(post("models"));
  if (JSON.stringify(models) !== JSON.stringify(state.models)) update({ models, ...others });
}

/** @param {() => Promise<unknown>} change */
const changing = (change) => page.attempt(() => change().finally(refreshQuietly));

/** A failure shows as the banner that every page has. */
function refreshQuietly() {
  if (page.root.isConnected && !document.hidden) refresh().catch(() => {});
}

/** @param {string} model */
const rename = (model) =>
  askName(`Rename “${model}” to`, "Rename", model.replace(/\.safetensors$/, ""), (name, overwrite) =>
    post("rename-model", { model, name, overwrite }),
  );

/** @param {Model} model */
async function remove({ name, isFolder, group }) {
  const what = isFolder ? " It is a folder, and all that is in it goes too." : "";
  const after = group === "ImageNet" ? "It can be downloaded again." : "This cannot be undone.";
  if ((await ask(`Delete “${name}”?${what} ${after}`, "Delete")) !== null)
    await post("delete-model", { model: name });
}

/** @param {string} model */
const offer = (model) =>
  post("offer-model", { model }).catch(async (error) => {
    if (error.cause !== "question") throw error;
    if ((await ask(error.message, "Replace")) !== null) await post("offer-model", { model, overwrite: true });
  });

/** @param {string} model */
async function withdraw(model) {
  if ((await ask(`Withdraw “${model}”? The class's copy is deleted.`, "Withdraw")) !== null)
    await post("withdraw-model", { model });
}

/** @param {Model} model */
function upkeep(model) {
  const { name, group, bytes, problem, download } = model;
  const own = group === "Yours";
  /** @param {string} label @param {() => Promise<unknown>} change */
  const action = (label, change) => button(label, () => changing(change), { class: "plain link" });
  const href = new URL(withQuery("model-file", { model: name }), ROOT);
  return div(
    "row upkeep",
    download
      ? action("Download again", () => downloadWeights(name, name, download))
      : bytes !== null && el("a", { class: "link", download: true, href }, "Download"),
    own && !problem && action("Rename", () => rename(name)),
    (own || (group === "ImageNet" && (state.owner || download !== null))) &&
      action("Delete", () => remove(model)),
    own && !problem && state.owner && state.classroom && action("Offer to the class", () => offer(name)),
    group === "For the class" && state.owner && action("Withdraw", () => withdraw(name)),
  );
}

/** @param {Model} model */
function card(model) {
  const { name, group, bytes, saved, sharesName, problem, download, trainable, unknown, dataset, data } =
    model;
  const { input, layers, parameters, classes, classCount, filters } = model;
  const when = new Date(saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const facts = problem
    ? [
        el(
          "p",
          { class: "trouble" },
          el("b", {}, "Damaged. "),
          download ? "These weights cannot be read." : problem,
        ),
      ]
    : [
        filters && tiles(filters, "weight"),
        el("p", {}, `${counted(parameters)} weights in ${layers} layers · takes ${shapeText(input)}`),
        classCount > 0 &&
          el(
            "p",
            { class: "note classes" },
            `${data ? `${data}: ` : ""}${classes.join(classes.some((x) => x.includes(",")) ? "; " : ", ")}`,
            classCount > classes.length && ` and ${counted(classCount - classes.length)} more`,
          ),
        unknown &&
          el(
            "p",
            { class: "note" },
            "How it takes its pictures is not known yet. ",
            button("Settle that", () => changing(() => settleModel(name)), { class: "plain link" }),
          ),
        div(
          "row",
          pageLink(withQuery("", { model: name }), "button primary", "Explore"),
          trainable &&
            pageLink(
              withQuery("train", { start: name, ...(data && { data: dataset }) }),
              "button",
              "Fine-tune",
            ),
          trainable && pageLink(withQuery("build", { model: name }), "button", "Edit its layers"),
        ),
      ];
  return el(
    "article",
    { class: "card", "data-model": name },
    div(
      "row",
      el("h2", { class: "grow" }, name),
      bytes !== null && span("note", group === "Yours" ? `${fileSize(bytes)} · ${when}` : fileSize(bytes)),
    ),
    sharesName &&
      el("p", { class: "note" }, "One of cnnviz's own networks has this name, so yours keeps its suffix."),
    ...facts,
    upkeep(model),
  );
}

function view() {
  if (!state.models) return [];
  const own = state.models.filter(({ group }) => group === "Yours").sort((a, b) => b.saved - a.saved);
  const where = state.owner
    ? "They stay after a restart, and the command line knows them by these names."
    : "They are kept on the server for this browser, and nobody else sees them.";
  return [
    div(
      "row",
      el("h1", { class: "grow" }, "Models"),
      chooser("Upload a model", { multiple: true }, (files) => changing(() => importModel(files))),
    ),
    div("row", el("h2", {}, "Yours"), span("note", where)),
    own.length > 0
      ? div("model-cards", ...own.map(card))
      : div(
          "card",
          el(
            "p",
            {},
            "None yet. ",
            pageLink("train", "link", "Train one"),
            " and save it. It takes seconds.",
          ),
        ),
    ...["For the class", "Classifiers", "ImageNet", "Beyond classification"].flatMap((title) => {
      const some = state.models?.filter(({ group }) => group === title) ?? [];
      return some.length ? [el("h2", {}, title), div("model-cards", ...some.map(card))] : [];
    }),
  ];
}

// Another tab or a command may change the models at any time.
setInterval(refreshQuietly, REFRESH_MS);
document.addEventListener("visibilitychange", refreshQuietly);
page.root.addEventListener("close", refreshQuietly, { capture: true }); // of a question about such a change
ignoreSecondClicks(page.root, ":not(*)");

export const mount = page.mounting(view, refresh);
