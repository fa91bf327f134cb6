// Explore in a notebook's cell. The first import makes the frame ready for the others.

import "./transport.js";
import "./keys.js";
import { carried } from "../common/api/server.js";
import { showToolbar } from "../common/page/toolbar.js";
import { mount, offers } from "../explore/main.js";
import { followLink } from "../explore/sharing.js";
import { complain, state } from "../explore/state.js";
import { cell } from "./cell.js";

for (const [path, url] of Object.entries(cell.files)) carried.set(path, url);
sessionStorage.setItem("cnnviz-arithmetic", "asked"); // whoever writes a notebook needs no welcome

// A frame that starts again, as when its cell is moved, carries on with what it had.
if (!state.opened) followLink(new URLSearchParams(cell.link)).catch(complain);

const show = () => mount(document.body, cell);
show();
showToolbar(document.body, { numbers: offers.numbers });
new MutationObserver(show).observe(document.documentElement, { attributeFilter: ["data-theme"] });

const frame = /** @type {HTMLElement} */ (frameElement);
new ResizeObserver(() => {
  frame.style.height = `${Math.ceil(document.body.getBoundingClientRect().height)}px`;
}).observe(document.body);
