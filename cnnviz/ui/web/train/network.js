// The form's choice of network: fresh layers, or a model to fine-tune.

import { menu, menuField } from "../common/controls/fields.js";
import { button, div, el } from "../common/page/dom.js";
import { draft } from "../common/page/draft.js";
import { pageLink } from "../common/page/links.js";
import { counted, shapeText } from "../common/text/format.js";
import { chosenData, chosenStart, FRESH, runTitle, state, suggestedStart, update } from "./state.js";

/** @import { Option } from "../common/controls/fields.js" */
/** @import { MenuEntry } from "../generated/replies.js" */
/** @import { Preview } from "./state.js" */

/** @param {string} network */
export const chooseNetwork = (network) => update({ network, frozenUpTo: null });

/** @param {MenuEntry} model @returns {Option} */
const asOption = ({ name, caption }) => [`model:${name}`, caption];

function networkMenu() {
  const [{ network, presets, models, runs }, start] = [state, chosenStart()];
  const suited = suggestedStart() || network === FRESH ? FRESH : "";
  const isPretrained = (/** @type {MenuEntry} */ { group }) => group === "ImageNet";
  /** @type {Record<string, Option[]>} */
  const options = {
    "Start fresh": [
      [suited, "Suited to the data"],
      .../** @type {Option[]} */ (draft.state.design ? [["design", "Your design"]] : []),
      ...presets.map(({ name, title }) => /** @type {Option} */ ([`preset:${name}`, title])),
    ],
    "Teach a pretrained network": models.filter(isPretrained).map(asOption),
    "Fine-tune a model": models.filter((x) => x.task === "classes" && !isPretrained(x)).map(asOption),
    "Fine-tune a run": runs.filter(({ result }) => result).map((run) => [`model:${run.key}`, runTitle(run)]),
  };
  const chosen = start ? `model:${start}` : network;
  // A menu that lacked the choice would name another. A link can choose any model, and any snapshot.
  if (start && !Object.values(options).some((some) => some.some(([key]) => key === chosen)))
    options["Fine-tune a model"].push([chosen, models.find(({ name }) => name === start)?.caption ?? start]);
  return menu("Network", chosen, chooseNetwork, options);
}

function freezeMenu() {
  const { preview } = state;
  if (preview?.problem && !preview.settings && state.frozenUpTo === null) return null; // nothing is decided yet
  const until = state.frozenUpTo ?? preview?.frozenUpTo ?? "";
  /** @type {Option[]} */
  const places = (preview?.freezable ?? []).map(([layer, label], i, all) => [
    layer,
    i === all.length - 1 ? "All but the last layer" : `Up to ${label}`,
  ]);
  if (until && !places.some(([layer]) => layer === until)) places.push([until, `Up to ${until}`]);
  return menuField("Freeze", until, (frozenUpTo) => update({ frozenUpTo }), [["", "No layers"], ...places]);
}

/** @param {Preview} preview */
function inWords({ network, parameters, learnt, input, lastLayer }) {
  if (lastLayer === "only")
    return (
      "It has learnt to see from other photos, so a few of yours are enough. " +
      `Only a new last layer is trained: ${counted(learnt)} weights, on ${shapeText(input)}.`
    );
  const weights = `${learnt < parameters ? `${counted(learnt)} of ` : ""}${counted(parameters)} weights`;
  return `${network}: ${weights}, on ${shapeText(input)}.${lastLayer ? " Its new last layer is trained first." : ""}`;
}

export function networkPart() {
  const [{ preview }, start] = [state, chosenStart()];
  const advised = !start && chosenData() && suggestedStart();
  return [
    div("row", el("h2", { class: "grow" }, "Network"), pageLink("build", "link note", "Build your own")),
    networkMenu(),
    start && freezeMenu(),
    preview?.network && !preview.problem && el("p", { class: "note" }, inWords(preview)),
    advised &&
      el(
        "p",
        { class: "note" },
        "So few photos seldom teach a fresh network much. ",
        button("Use a pretrained one", () => chooseNetwork(""), { class: "plain link" }),
      ),
  ];
}
