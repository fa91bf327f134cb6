// Wherever a tab says that the model has no data: a menu of the data sets, to attach one there and then.

import { post } from "../../common/api/server.js";
import { el, fill, span, write } from "../../common/page/dom.js";
import { embedding, inNotebook } from "../../common/page/host.js";
import { pageLink } from "../../common/page/links.js";
import { reopen } from "../models.js";
import { complain, labelled, state, update, watch } from "../state.js";

/** @param {typeof state.panel} panel The tab that it is in. */
export function attachOffer(panel) {
  const menu = el("select", { "aria-label": "Attach a data set", onchange: () => attach().catch(complain) });
  const way = span("");
  const element = el("span", { class: "attach-offer", "data-testid": "attach" }, menu, way);

  async function attach() {
    const data = menu.value;
    menu.value = "";
    await post("attach", { model: state.network?.model, data });
    update({ notice: "" });
    reopen();
  }

  async function list() {
    const { network } = state;
    const choices = (await post("data-choices", { model: network?.model })).filter(({ isHere }) => isHere);
    if (network !== state.network) return;
    const first = el("option", { value: "", disabled: true, selected: true }, "Attach a data set…");
    const onPad = labelled()?.data;
    const options = choices.map(({ key, title }) =>
      el("option", { value: key }, key === onPad ? `${title} (this picture's)` : title),
    );
    fill(menu, first, ...options.sort((a, b) => Number(b.value === onPad) - Number(a.value === onPad)));
    menu.hidden = choices.length === 0;
    const link = pageLink(`evaluate?${new URLSearchParams({ model: network?.model ?? "" })}`, "link");
    write(link, choices.length ? "or upload one" : "Upload a data set");
    fill(way, link);
  }

  watch(["network", "panel"], () => {
    const { network } = state;
    element.hidden = inNotebook || Boolean(embedding) || network?.task !== "classes" || Boolean(network.data);
    menu.hidden = true;
    if (!element.hidden && state.panel === panel) list().catch(() => {});
  });
  return element;
}
