// What MDN's compatibility data says of the oldest browsers that cnnviz names.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

export const data = createRequire(import.meta.url)("@mdn/browser-compat-data");

const notice = readFileSync(new URL("../../cnnviz/ui/web/browsers/too-old.js", import.meta.url), "utf-8");
const [safari, chrome, firefox] = notice
  .match(/OLDEST = "(.+)"/)[1]
  .match(/[\d.]+/g)
  .map(Number);
const OLDEST = { safari, safari_ios: safari, chrome, chrome_android: chrome, firefox };

/** A version as a number. A feature that never came, or never went, has none. */
const numbered = (version) => Number.parseFloat(String(version).replace("≤", "")) || Number.POSITIVE_INFINITY;

/** The oldest browsers that lack an entry of the data. With a prefix, the prefixed form counts too. */
export function lacking(feature, prefix) {
  const support = feature?.__compat?.support;
  if (!support) return [];
  const has = (browser, version) =>
    [support[browser]]
      .flat()
      .filter((form) => !form.flags && !form.alternative_name && (!form.prefix || form.prefix === prefix))
      .some((form) => numbered(form.version_added) <= version && version < numbered(form.version_removed));
  return Object.entries(OLDEST)
    .filter(([browser, version]) => !has(browser, version))
    .map(([browser, version]) => `${browser} ${version}`);
}

/** A complaint, or none if some meaning of the name works everywhere or the data does not know it. */
export function tooNew(name, features, prefix) {
  const gaps = features.filter((feature) => feature?.__compat).map((feature) => lacking(feature, prefix));
  if (!gaps.length || gaps.some((gap) => !gap.length)) return [];
  return [`${name} is not in ${gaps[0].join(", ")}`];
}

/** Every entry of this name, at any depth. */
export const named = (name, tree) =>
  Object.entries(tree)
    .filter(([key]) => key !== "__compat")
    .flatMap(([key, branch]) => (key === name ? [branch] : named(name, branch)));
