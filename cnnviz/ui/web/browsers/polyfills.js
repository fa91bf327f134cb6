// What Streamlit's own front end needs and the oldest browsers lack. Without either, its page stays blank.

// Iterators got toArray in Safari 18.4, Chrome 122 and Firefox 131.
{
  const iterators = Object.getPrototypeOf(Object.getPrototypeOf([].keys()));
  if (!iterators.toArray)
    Object.defineProperty(iterators, "toArray", {
      configurable: true,
      writable: true,
      value() {
        return Array.from(this);
      },
    });
}

// Regular expressions got the v flag in Safari 17. Streamlit's mean the same under u, but for subtraction.
if (!("unicodeSets" in RegExp.prototype)) {
  const SUBTRACTION = /\[+(\\p\{\w+\})--([^\]]+(?:\]--[^\]]+)*)\]/g;

  /** [A--B] and [[A--B]--C] become "an A that is not B or C". @param {string} pattern */
  const withoutSubtraction = (pattern) =>
    pattern.replace(SUBTRACTION, (_, kept, taken) => `(?:(?![${taken.replaceAll("]--", "")}])${kept})`);

  /** @param {any[]} given */
  const translated = ([pattern, flags]) =>
    flags?.includes("v") ? [withoutSubtraction(String(pattern)), flags.replace("v", "u")] : [pattern, flags];

  window.RegExp = new Proxy(RegExp, {
    apply: (native, _, given) => Reflect.apply(native, undefined, translated(given)),
    construct: (native, given, subclass) => Reflect.construct(native, translated(given), subclass),
  });
}
