// The buttons in the header: Copy link, Export and Present.

import { button, div, fill } from "./dom.js";
import { inNotebook } from "./host.js";
import { presenting, setPresenting } from "./presenter.js";

/**
 * What a page adds to them.
 * @typedef {object} Offers
 * @property {() => void} [copyLink]
 * @property {() => HTMLElement} [content] What to export, where that is not the page's own root.
 * @property {(run: import("../../exports/dialog.js").Run) => HTMLElement | null} [numbers] A row of the Export dialog.
 */

const toolbar = div("page-tools");

/** @param {HTMLElement} parent @param {Offers} offers */
export function showToolbar(parent, offers = {}) {
  const root = /** @type {HTMLElement} */ (parent.querySelector(".cnnviz"));
  const caption = () => (presenting() ? "Stop presenting" : "Present");
  const present = button(
    caption(),
    ({ detail }) => {
      setPresenting(!presenting());
      present.textContent = caption();
      if (detail) present.blur(); // or a clicker's space bar would press it again
    },
    { class: "present", title: "Large type and high contrast. Page Down and Page Up step through." },
  );
  const exportView = async () => (await import("../../exports/dialog.js")).openExports(root, offers);
  fill(
    toolbar,
    offers.copyLink && button("Copy link", offers.copyLink),
    button("Export", exportView),
    !inNotebook && present,
  );
  if (toolbar.parentNode !== root) root.prepend(toolbar);
}

// On a phone, Streamlit's menu would go on covering the page that was chosen from it.
addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest('[data-testid="stSidebarNavLink"]'))
    /** @type {HTMLElement | null} */ (
      document.querySelector('[data-testid="stSidebarCollapseButton"] button')
    )?.click();
});
