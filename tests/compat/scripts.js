// The JavaScript that the oldest browsers lack. The type checker tells a browser's `size` or `at` from our own.

import { SyntaxKind } from "typescript/ast";
import { inDeclaration, inSelector, inValue } from "./styles.js";
import { data, tooNew } from "./support.js";

const OWNERS = { ...data.api, ...data.javascript.builtins };
const { elements, global_attributes: attributes } = data.html;

/** The code works without these: it looks before it uses them, or they are only hints. */
const OPTIONAL = [
  "beforeunload",
  "cancelVideoFrameCallback",
  "currentCSSZoom",
  "getCoalescedEvents",
  "playsinline",
  "pointerrawupdate",
  "requestVideoFrameCallback",
];

const hyphenated = (name) => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
const everyOwners = (name) => Object.values(OWNERS).map((owner) => owner[name]);

/** The data's entries for what a name stands for, if it is the browser's. */
function meanings(name, checker) {
  const { parent } = name;
  const unpacked = parent.kind === SyntaxKind.BindingElement && (parent.propertyName ?? parent.name) === name;
  const symbol =
    unpacked && parent.parent.kind === SyntaxKind.ObjectBindingPattern
      ? checker.getPropertyOfType(checker.getTypeAtLocation(parent.parent), name.text)
      : checker.getSymbolAtLocation(name);
  const called = parent.name === name && parent.parent.expression === parent;
  if (!symbol) return called ? everyOwners(name.text) : []; // a method of something untyped
  if (!symbol.declarations.some(({ path }) => /lib\.[\w.]+\.d\.ts$/.test(path))) return [];

  const type = symbol.getParent()?.name;
  if (!type) return [OWNERS[name.text], data.api.Window[name.text]];
  if (/^CSSStyle(Declaration|Properties)/.test(type) && data.css.properties[hyphenated(name.text)])
    return [data.css.properties[hyphenated(name.text)]];
  const keys = [name.text, `${name.text}_static`, name.text.replace(/^on(.+)/, "$1_event")];
  const plain = type.replace(/^Readonly|Constructor$/, "").replace("IteratorObject", "Iterator");
  const owners = [OWNERS[plain], /\dArray$/.test(plain) && OWNERS.TypedArray].filter(Boolean);
  if (owners.length) return owners.flatMap((owner) => keys.map((key) => owner[key]));
  // The data has no mixins, such as ARIAMixin. It lists their members under each interface that has them.
  return parent.name === name ? keys.flatMap(everyOwners) : [];
}

/** An option of one of the browser's methods, or an attribute given to our `el`. */
function inProperty({ name, parent: { parent: call } }, checker) {
  if (call.kind !== SyntaxKind.CallExpression || OPTIONAL.includes(name.text)) return [];
  if (call.expression.text === "el")
    return tooNew(name.text, [elements[call.arguments[0].text]?.[name.text] ?? attributes[name.text]]);
  const methods = call.expression.name ? meanings(call.expression.name, checker) : [];
  return tooNew(
    name.text,
    methods.map((method) => method?.[`options_${name.text}_parameter`]),
  );
}

/** A string may be a style, a selector, a tag or the name of an event. */
function inString({ text, parent }) {
  if (OPTIONAL.includes(text)) return [];
  const callee = parent.arguments?.[0]?.text === text && (parent.expression.name ?? parent.expression).text;
  if (callee === "el") return tooNew(`<${text}>`, [elements[text]]);
  if (callee === "addEventListener") return tooNew(text, everyOwners(`${text}_event`));
  if (/^(querySelector|matches|closest)/.test(callee)) return inSelector(text);
  if (/^[a-z]+-[a-z-]+\(/.test(text)) return inValue(text);
  const declarations = [...text.matchAll(/(?:^|; )([a-z-]+): ([^;]*)/g)];
  return declarations.flatMap(([, name, value]) => inDeclaration(name, value));
}

function inNode(node, checker) {
  switch (node.kind) {
    case SyntaxKind.Identifier:
      return OPTIONAL.includes(node.text) ? [] : tooNew(node.text, meanings(node, checker));
    case SyntaxKind.PropertyAssignment:
    case SyntaxKind.ShorthandPropertyAssignment:
      return inProperty(node, checker);
    case SyntaxKind.StringLiteral:
    case SyntaxKind.NoSubstitutionTemplateLiteral:
    case SyntaxKind.TemplateHead:
    case SyntaxKind.TemplateMiddle:
    case SyntaxKind.TemplateTail:
      return inString(node);
    case SyntaxKind.ForOfStatement:
      return node.awaitModifier &&
        checker.getTypeAtLocation(node.expression).getSymbol()?.name === "ReadableStream"
        ? tooNew("for await over a stream", [data.api.ReadableStream["@@asyncIterator"]])
        : [];
    default:
      return [];
  }
}

/** Syntax is left to tsc, whose target is ES2023. @returns {[line: number, complaint: string][]} */
export function inScript(file, checker) {
  const found = [];
  (function visit(node) {
    for (const complaint of inNode(node, checker))
      found.push([file.text.slice(0, node.end).split("\n").length, complaint]);
    node.forEachChild(visit);
  })(file);
  return found;
}
