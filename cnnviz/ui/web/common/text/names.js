// Shortening names so that they can still be told apart.

const LETTER = /[\p{L}\p{N}]/u;
const NUMBER = / \(\d+\)$/; // as in "pets (2)". It is always kept

/**
 * Each name in at most `length` characters. Where names start alike, the part that differs is kept:
 * "Tomato leaf, early blight" and "Tomato leaf, late blight" become "Tomat…early…" and "Tomato…late…".
 * Equal names are numbered.
 * @param {string[]} names @param {number} length
 */
export function shortNames(names, length) {
  const spelt = names.map((name) => [...name.replace(NUMBER, "")]);
  const long = spelt.filter((letters) => letters.length > length);
  const shortened = spelt.map((letters, i) => {
    const number = names[i].match(NUMBER)?.[0] ?? "";
    const room = Math.max(length - number.length, 1);
    return (
      (letters.length > room ? shorten(letters, forks(letters, long, room), room) : letters.join("")) + number
    );
  });
  const taken = new Set();
  return shortened.map((name) => {
    let free = name;
    for (let number = 2; taken.has(free); number++) {
      const suffix = ` (${number})`;
      free = shorten([...name], [], length - suffix.length) + suffix;
    }
    taken.add(free);
    return free;
  });
}

/**
 * The places where a name parts from those that start like it.
 * @param {string[]} letters @param {string[][]} all @param {number} length
 */
function forks(letters, all, length) {
  const places = all.map((other) => letters.findIndex((letter, i) => letter !== other[i]));
  return [...new Set(places)].filter((place) => place >= length / 2).sort((a, b) => a - b);
}

/** Keep as many letters as fit, the most telling first. @param {string[]} letters @param {number[]} forks @param {number} length */
function shorten(letters, forks, length) {
  const every = [...letters.keys()];
  /** @param {number} place @param {number} step */
  function restOfWord(place, step) {
    const found = [];
    for (let i = place + step; LETTER.test(letters[i] ?? ""); i += step) found.push(i);
    return found;
  }
  const wanted = [
    ...forks,
    ...every.slice(0, length / 4),
    ...forks.flatMap((place) => [...restOfWord(place, -1).slice(0, length / 3), ...restOfWord(place, 1)]),
    ...every,
  ];
  const kept = new Set();
  const written = () =>
    letters.flatMap((letter, i) => (kept.has(i) ? letter : kept.has(i - 1) || !i ? "…" : []));
  for (const place of wanted) {
    const touches = place === 0 || forks.includes(place) || kept.has(place - 1) || kept.has(place + 1);
    if (touches && !kept.has(place) && kept.add(place) && written().length > length) kept.delete(place);
  }
  return written().join("").replace(/ ?… ?/g, "…");
}
