// The Models page: those that come with cnnviz, and the user's own.

import { ask, askName } from "../common/dialog.js";
import { button, div, el, span } from "../common/dom.js";
import { chooser } from "../common/files.js";
import { counted, fileSize, shapeText } from "../common/format.js";
import { pageLink } from "../common/links.js";
import { createPage } from "../common/page.js";
import { post, ROOT, withQuery } from "../common/server.js";
import { tiles } from "../common/tiles.js";
import { importModel, settleModel } from "../importing/dialog.js";

/**
 * @typedef {object} Model
 * @property {string} name
 * @property {string} group
 * @property {number} bytes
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
 * @property {import("../common/tiles.js").Filters | null} filters
 */

const page = createPage("models", {
  models: /** @type {Model[] | null} */ (null),
  owner: true,
  classroom: false,
});
const { state, update } = page;

const refresh = async () => update(await post("models"));

/** @param {() => Promise<unknown>} change */
const changing = (change) => page.attempt(() => change().finally(refresh));

/** @param {string} model */
const rename = (model) =>
  askName(`Rename “${model}” to`, "Rename", model, (name, overwrite) =>
    post("rename-model", { model, name, overwrite }),
  );

/** @param {string} model */
async function remove(model) {
  if ((await ask(`Delete “${model}”? This cannot be undone.`, "Delete")) !== null)
    await post("delete-model", { model });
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
function card({
  name,
  group,
  trainable,
  unknown,
  dataset,
  bytes,
  saved,
  problem,
  input,
  layers,
  parameters,
  classes,
  classCount,
  data,
  filters,
}) {
  const [own, offered] = [group === "Yours", group === "For the class"];
  const when = new Date(saved).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const facts = problem
    ? [el("p", { class: "trouble" }, problem)]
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
      span("note", !own ? fileSize(bytes) : `${fileSize(bytes)} · ${when}`),
    ),
    ...facts,
    div(
      "row upkeep",
      el(
        "a",
        { class: "link", download: true, href: new URL(withQuery("model-file", { model: name }), ROOT) },
        "Download",
      ),
      own && button("Rename", () => changing(() => rename(name)), { class: "plain link" }),
      own && button("Delete", () => changing(() => remove(name)), { class: "plain link" }),
      own &&
        state.owner &&
        state.classroom &&
        button("Offer to the class", () => changing(() => offer(name)), { class: "plain link" }),
      offered &&
        state.owner &&
        button("Withdraw", () => changing(() => withdraw(name)), { class: "plain link" }),
    ),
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
      ? div("shelf", ...own.map(card))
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
      return some.length ? [el("h2", {}, title), div("shelf", ...some.map(card))] : [];
    }),
  ];
}

export const mount = page.mounting(view, refresh);
