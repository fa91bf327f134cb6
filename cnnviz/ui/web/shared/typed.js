// Numbers as people type them.

const LIMIT = 1000;

/**
 * Reads 0.5, −2, 1e-3, 1/9 and 0,5. Throws an Error that names the cause.
 * @param {string} typed
 */
export function parseNumber(typed) {
  const text = typed
    .normalize("NFKC")
    .replace(/[−–—‐]/g, "-")
    .replace("⁄", "/")
    .trim();
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error(
      `“${typed}” could mean ${text.replace(",", "")} or ${text.replace(",", ".")}. Write one of those.`,
    );
  }
  const parts = text.split("/").map((part) =>
    part
      .trim()
      .replace(/^([+-])\s+/, "$1")
      .replace(",", "."),
  );
  if (parts.length > 2 || !parts.every((part) => /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(part))) {
    throw new Error(text ? `“${typed}” is not a number.` : "A number is missing.");
  }
  const [top, bottom = 1] = parts.map(Number);
  if (bottom === 0) throw new Error(`“${typed}” divides by zero.`);
  if (!(Math.abs(top / bottom) <= LIMIT))
    throw new Error(`“${typed}” is outside the range from −${LIMIT} to ${LIMIT}.`);
  return top / bottom;
}
