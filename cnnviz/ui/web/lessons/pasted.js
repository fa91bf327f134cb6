// Matrices as people paste them.

import { parseNumber, plain } from "../common/text/typed.js";

/** @import { Sizes } from "../generated/replies.js" */

const MAX_PASTE = 20_000; // characters

/** A fraction as LaTeX writes it: \frac{1}{16}, \tfrac{-1}{2} or \frac12. Not one that touches a digit, or 1½ would read as 11/2. */
const FRAC = /(?<![\d.])\\[dt]?frac\s*(?:\{\s*([^{}]*?)\s*\}|(\d))\s*(?:\{\s*([^{}]*?)\s*\}|(\d))(?![\d.])/g;

/** LaTeX, as a slide would show it. @param {string} text */
export const withoutLatex = (text) =>
  text
    .replaceAll("\\\\", "\n")
    .replaceAll("&", "\t")
    .replace(FRAC, "$1$2/$3$4")
    .replace(/\\left[[(]\s*(?=\\begin)|\\right[\])]|\\[[\]()]|\$/g, "")
    .replace(/\\begin\{array\}\{[^{}]*\}|\\begin\{\w*matrix\}/g, "[")
    .replace(/\\end\{(array|\w*matrix)\}/g, "]")
    .replace(/\\(begin|end)\{[\w*]+\}/g, "")
    .replace(/\\(cdot|times)/g, "×");

/** Take away what programs and slides put round the numbers. Returns them, and any factor in front. @param {string} pasted */
function unwrap(pasted) {
  let text = withoutLatex(plain(pasted))
    .replace(/\r\n?/g, "\n")
    .replace(/^```.*$/gm, "")
    .replace(/"(-?\d+),(\d{1,2}|\d{4,})"/g, "$1.$2") // a CSV quotes its decimal commas
    .replace(/[\u200b-\u200f\ufeff"]/g, "")
    .replace(/^\s*(>>>?)?\s*[a-z_]\w*\s*=(\s*\d+[×x]\d+[^\n]*\n)?/i, "") // "ans =", and MATLAB's size line
    .replace(/^\s*[\w.]*(array|tensor|matrix)\(/i, "") // "np.array(", "tensor("
    .replace(/,\s*[a-z_]+\s*=[^\]]*$/i, "") // ", dtype=int32)"
    .replace(/ *\/ */g, "/")
    .replace(/(^|[\s[(,;])([+-]) +(?=[\d.])/g, "$1$2");
  if (/\.\.\.|…|columns? \d/i.test(text))
    throw new Error("That is only part of a matrix: it was printed in pieces, or with “...”.");
  // "1/9 × [...]" from a slide, or MATLAB's "1.0e+03 *"
  const factor = text.match(/^\s*\(?([\d.e+/-]+)\)?\s*(?:[*×·]|(?=\[))/i);
  if (factor) text = text.slice(factor[0].length);
  const divisor = text.match(/(?<=[\])])\s*\.?\/([\d.]+)[\s;]*$/); // "[...] / 9"
  if (divisor) text = text.slice(0, divisor.index);
  if (/^\s*[a-z][\w.]*\(/i.test(text))
    throw new Error("That is code. Run it, and paste the numbers that it prints.");
  return {
    text,
    factor: (factor ? parseNumber(factor[1]) : 1) * (divisor ? parseNumber(`1/${divisor[1]}`) : 1),
  };
}

/** The rows of a matrix, each as text. @param {string} text */
function rowsOf(text) {
  if (/\]\s*\]\s*,?\s*\[\s*\[/.test(text)) throw new Error("That is several matrices. Paste one at a time.");
  const bracketed = [...text.matchAll(/[[({]([^[\](){}]*)[\])}]/g)].map((match) => match[1]);
  const between = text.replace(/[[({][^[\](){}]*[\])}]/g, "");
  if (bracketed.length > 1 && /[^\s[\](){},;]/.test(between))
    throw new Error("Some of that lies outside the rows' brackets.");
  if (bracketed.length > 1) return bracketed.map((row) => row.replace(/\s+/g, " ")); // NumPy wraps long rows
  const lines = text
    .replace(/[[\](){}|⎛-⎭]/g, " ")
    .split("\n")
    .map((line) => line.replace(/[;,] *$/, ""))
    .filter((line) => /[^\s;,]/.test(line));
  // A column of decimal commas looks just like two columns.
  const pairs = lines.flatMap((line) => line.split(";")).map((piece) => piece.trim());
  const unsure = !bracketed.length && pairs.length > 1 && pairs.every((piece) => /^-?\d+,\d+$/.test(piece));
  if (unsure && (lines.length === 1 || lines.length === pairs.length)) {
    throw new Error(
      "Those commas could part numbers or be decimal commas. Put a space after each, or use decimal points.",
    );
  }
  // In one line, semicolons end rows, as in MATLAB. In several, they part cells, as in a European CSV.
  return lines.length === 1 ? lines[0].split(";") : lines;
}

/** @param {string} row */
function cellsOf(row) {
  if (/[\t;]/.test(row)) return row.split(/[\t;]/).map((cell) => cell.trim().replace(/,$/, ""));
  const text = row.trim();
  if (!/\s/.test(text)) return text.split(",");
  if (/,\s/.test(text) && /\d,\d/.test(text)) {
    throw new Error(
      `In “${text}”, some commas part numbers and some may be decimal commas. Use decimal points.`,
    );
  }
  return text.split(/\s*,\s+|\s+/);
}

/** A column is taken where a row is wanted. @param {string[][]} rows @param {Sizes} fits */
function checkSize(rows, { least, most, square, words }) {
  const size = [rows.length, rows[0].length];
  const taken = most[0] === 1 && size[1] === 1 ? [1, size[0]] : size;
  if (
    taken.some((length, axis) => length < least[axis] || length > most[axis]) ||
    (square && size[0] !== size[1])
  )
    throw new Error(`That matrix is ${size.join("×")}, and this one must be ${words}.`);
}

/**
 * Reads a matrix from a spreadsheet, NumPy, PyTorch, MATLAB, LaTeX or a slide. Throws an Error that names the cause.
 * @param {string} pasted @param {Sizes} fits
 */
export function parseMatrix(pasted, fits) {
  if (pasted.length > MAX_PASTE) throw new Error(`That is too large. This matrix must be ${fits.words}.`);
  const { text, factor } = unwrap(pasted);
  let rows = rowsOf(text).map(cellsOf);
  if (rows.length === 0) throw new Error("There are no numbers in that.");
  // A selection in a spreadsheet often takes in empty columns.
  while (rows.every((row) => row[0] === "")) rows = rows.map((row) => row.slice(1));
  while (rows.every((row) => row.at(-1) === "")) rows = rows.map((row) => row.slice(0, -1));
  const odd = rows.findIndex((row) => row.length !== rows[0].length);
  if (odd > 0)
    throw new Error(
      `The rows are not the same length: row 1 has ${rows[0].length}, and row ${odd + 1} has ${rows[odd].length}.`,
    );
  checkSize(rows, fits);
  return rows.map((row, i) =>
    row.map((cell, j) => {
      try {
        return parseNumber(String(factor * parseNumber(cell, Number.MAX_VALUE))); // in range once it is scaled
      } catch (error) {
        throw new Error(`Row ${i + 1}, column ${j + 1}: ${/** @type {Error} */ (error).message}`);
      }
    }),
  );
}
