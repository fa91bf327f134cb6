// The words around the data maps: how to read one, and why there is none.

import { job } from "../../common/api/jobs.js";
import { mark } from "../../common/figures/class-marks.js";
import { button, div, el, fill, span, write } from "../../common/page/dom.js";
import { counted } from "../../common/text/format.js";
import { checkModel } from "../models.js";
import { attachOffer } from "../panel/attaching.js";
import { made, refreshPlan, watchMade } from "./maps.js";

const LISTED = 30; // classes in the key

/** @param {string} subject @param {string} words */
const note = (subject, words) => el("p", {}, el("b", {}, subject), " ", words);

/** @param {number} count @param {import("../../generated/replies.js").PicturesShown} data */
export const picturesFrom = (count, { title, onlyTest, withTraining }) =>
  `${counted(count)} ${onlyTest ? "test pictures" : "pictures"} of “${title}”${withTraining ? ", training ones too" : ""}`;

/** What the dot and each mark stand for. */
export function key() {
  const element = div("class-key");
  watchMade(["plan"], () => {
    const classes = made.plan?.classes ?? [];
    fill(
      element,
      span("", span("own-dot"), "Your input"),
      ...classes.slice(0, LISTED).map((name, label) => span("", mark(label), name)),
      classes.length > LISTED && span("muted", `and ${classes.length - LISTED} more`),
    );
  });
  return element;
}

export function howToRead() {
  const [element, classes] = [div("map-notes"), key()];
  watchMade(["plan"], () => {
    fill(
      element,
      classes,
      note(
        "Each point is a real picture.",
        "Those that the layer gives similar values lie together. Click one to open it. Undo brings your drawing back.",
      ),
      note(
        "The map distorts.",
        "It is made by t-SNE, which keeps neighbours together and little else. The gaps between clusters and their sizes mean little, and the axes nothing.",
      ),
      note(
        "The dot is your input.",
        `It sits among its nearest pictures, however far off. Nearness is not measured on the map, but as the straight-line distance between the layer's values (averaged down, if there are over ${counted(made.plan?.maxValues ?? 0)}). It turns hollow when 95% of the points have a closer match than it has.`,
      ),
      note(
        "A probe is not part of the network.",
        "It is one dense layer and a softmax, fitted afterwards: what would the answer be if we stopped here? Its score is on test pictures.",
      ),
    );
  });
  return element;
}

/** In place of the maps, with a way to mend it. */
export function noMap() {
  const words = el("p", { "data-testid": "no-map" });
  const download = job("download-data", "Downloading…", checkModel);
  const mend = button("", () => {
    download.ask(null); // so that a download that failed is tried again
    if (made.missing?.download) download.ask({ data: made.missing.download });
    else checkModel().then(refreshPlan);
  });
  const element = div("empty no-map", words, mend, download.status, attachOffer("probes"));
  watchMade(["missing"], () => {
    element.hidden = !made.missing;
    write(words, made.missing?.whyNot ?? "");
    write(mend, made.missing?.download ? "Download it" : "Look again");
  });
  return element;
}
