// Prints a script that takes out of a browser every interface and member that one of the oldest lacks.

import { data, lacking } from "./support.js";

/** This runs in the browser. @param {string[][]} newer An interface's name, and perhaps a member's. */
function downgrade(newer) {
  for (const [name, member] of newer.filter(([, member]) => member)) {
    const owner = name === "TypedArray" ? Object.getPrototypeOf(Int8Array) : window[name];
    const own = name === "Window" ? window : owner?.prototype;
    // The data marks an interface's static members, and not those of JavaScript's own classes.
    const holders = member.endsWith("_static") ? [owner] : [own, owner];
    const key = member.replace(/_static$/, "").replace(/(.+)_event$/, "on$1");
    for (const holder of holders.filter(Boolean)) Reflect.deleteProperty(holder, key);
  }
  for (const [name] of newer.filter(([, member]) => !member)) Reflect.deleteProperty(window, name);

  const refuseV = (flags) => {
    if (flags?.includes("v")) throw new SyntaxError("Invalid flags supplied to RegExp constructor.");
  };
  window.RegExp = new Proxy(RegExp, {
    apply: (native, _, given) => refuseV(given[1]) ?? native(...given),
    construct: (native, given, subclass) => refuseV(given[1]) ?? Reflect.construct(native, given, subclass),
  });
}

const newer = Object.entries({ ...data.api, ...data.javascript.builtins }).flatMap(([name, owner]) =>
  Object.entries(owner)
    .filter(([member, feature]) => lacking(member === "__compat" ? owner : feature).length)
    .map(([member]) => (member === "__compat" ? [name] : [name, member])),
);
process.stdout.write(`(${downgrade})(${JSON.stringify(newer)})`);
