// The CSS that the oldest browsers would drop.

import postcss from "postcss";
import { data, named, tooNew } from "./support.js";

const { properties, selectors, types, "at-rules": atRules } = data.css;

/** Where one is dropped, the page only looks a little plainer. */
const HARMLESS = ["cursor", "overflow-clip-margin", "resize", "scrollbar-width"];

const all = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** Functions and units. @param {string} value */
export const inValue = (value) => [
  ...all(value, /([a-z][\w-]*)\(/g).flatMap((name) => tooNew(`${name}()`, named(name, types))),
  ...all(value, /\d([a-z]+)\b/g).flatMap((unit) => tooNew(`the unit ${unit}`, [types.length[unit]])),
  ...all(value, /(\w+)\(\s*from /g).flatMap((name) =>
    tooNew(`${name}(from …)`, [types.color[name]?.relative_syntax]),
  ),
];

/** @param {string} name @param {string} value @param {boolean} prefixed Whether the -webkit- form is there too. */
export function inDeclaration(name, value, prefixed = false) {
  if (HARMLESS.includes(name)) return [];
  const prefix = prefixed ? "-webkit-" : undefined;
  const keywords = all(value, /(?<![\w-])([a-z][\w-]*)/g);
  return [
    ...tooNew(name, [properties[name]], prefix),
    ...keywords.flatMap((word) => tooNew(`${name}: ${word}`, [properties[name]?.[word]], prefix)),
    ...inValue(value),
  ];
}

/** @param {string} selector */
export const inSelector = (selector) => [
  ...all(selector, /:([a-z][\w-]*)/g).flatMap((name) => tooNew(`:${name}`, [selectors[name]])),
  ...all(selector, /(:has\([^)]*:empty\))/g).map((part) => `WebKit does not update ${part} as text changes`),
];

const isInside = ({ parent }, test) => Boolean(parent) && (test(parent) || isInside(parent, test));
const isRule = ({ type }) => type === "rule";
const isSupports = ({ name }) => name === "supports";

function inNode(node) {
  if (isInside(node, isSupports)) return [];
  if (node.type === "rule") {
    // The data has this only as a note on nesting.
    const bare = isInside(node, isRule) ? node.selectors.filter((selector) => /^[a-z]/i.test(selector)) : [];
    return [
      ...inSelector(node.selector),
      ...bare.map((selector) => `nested "${selector}" must start with &`),
    ];
  }
  if (node.type === "atrule") {
    const rule = atRules[node.name];
    const features = all(node.params, /([a-z][\w-]*)/g);
    return [
      ...tooNew(`@${node.name}`, [rule]),
      ...features.flatMap((word) => tooNew(`@${node.name} ${word}`, [rule?.[word]])),
    ];
  }
  if (node.type !== "decl") return [];
  const before = node.parent.nodes.slice(0, node.parent.index(node));
  const late = before.some(({ type }) => type === "rule" || type === "atrule");
  return [
    ...inDeclaration(
      node.prop,
      node.value,
      before.some(({ prop }) => prop === `-webkit-${node.prop}`),
    ),
    ...(late ? tooNew(`${node.prop} after a nested rule`, [data.api.CSSNestedDeclarations]) : []),
  ];
}

/** @param {string} css @returns {[line: number, complaint: string][]} */
export function inStyleSheet(css) {
  const found = [];
  postcss.parse(css).walk((node) => {
    found.push(...inNode(node).map((complaint) => [node.source.start.line, complaint]));
  });
  return found;
}
