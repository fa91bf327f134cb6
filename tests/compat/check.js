// Fails if the CSS or JavaScript in a folder needs more than the oldest browsers have: node check.js FOLDER

import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ScriptTarget } from "typescript/ast";
import { API } from "typescript/sync";
import { inScript } from "./scripts.js";
import { inStyleSheet } from "./styles.js";

const folder = process.argv[2];
const files = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const [sheets, scripts] = [".css", ".js"].map((type) => files.filter((file) => file.endsWith(type)).sort());

const typescript = new API();
const options = { allowJs: true, checkJs: true, target: ScriptTarget.ESNext, types: [] };
const program = typescript.createProgram(
  scripts.map((file) => resolve(file)),
  options,
);
const { checker } = program.getProject();

function report(file, found) {
  for (const [line, complaint] of found) console.log(`${file}:${line}: ${complaint}`);
  if (found.length) process.exitCode = 1;
}

for (const file of sheets) report(file, inStyleSheet(readFileSync(file, "utf-8")));
for (const file of scripts) report(file, inScript(program.getSourceFile(resolve(file)), checker));
typescript.close();
