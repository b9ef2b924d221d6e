// node main.js NODE...
//
// Measures in each browser and in each given Node.js.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { markdownTable } from "markdown-table";
import { browse, browsers } from "../tests/browsers.js";
import { libraries, versions } from "./libraries.js";
import { measure } from "./race.js";

const PAGE = new URL("../../docs/javascript.md", import.meta.url);
const REGION = /(?<=<!-- begin benchmark -->\n)[^]*(?=<!-- end benchmark -->)/;

assert.match(readFileSync(PAGE, "utf8"), REGION);
// Random primes, kept because the longest take minutes to find.
const primes = JSON.parse(readFileSync(new URL("primes.json", import.meta.url)));

async function inBrowser(name) {
  const browser = await browse(name, join(import.meta.dirname, ".."));
  try {
    const page = await browser.open("tests/project/cases.html");
    const results = await page.evaluate(
      async (primes) => (await import("/bench/race.js")).measure(primes),
      primes,
    );
    return { name: `${name} ${parseInt(browser.version)}`, results };
  } finally {
    await browser.close();
  }
}

function inNode(path) {
  const script = `
    import { measure } from "./race.js";
    const name = "Node.js " + parseInt(process.versions.node);
    console.log(JSON.stringify({ name, results: measure(${JSON.stringify(primes)}) }));`;
  return JSON.parse(execFileSync(path, ["--input-type=module"], { input: script, cwd: import.meta.dirname }));
}

const engines = [];
for (const name of Object.keys(browsers)) engines.push(await inBrowser(name));
engines.push(...process.argv.slice(2).map(inNode));
const againstLibraries = measure(primes, Object.values(libraries));

function table(title, columns, cells) {
  const rows = againstLibraries.map(({ name }, row) => [name, ...cells(row)]);
  return `${title}:\n\n${markdownTable([["bits", ...columns], ...rows], { align: ["l", ...columns.map(() => "r")] })}\n`;
}

const times = (ratio) => `${ratio.toFixed(1)}x`;
const byEngine = (title, cell) =>
  table(
    title,
    engines.map(({ name }) => name),
    (row) => engines.map(({ results }) => cell(results[row])),
  );

const markdown = [
  byEngine(`powm's time in milliseconds, on ${cpus()[0].model}`, ({ time }) =>
    String(Number(time.toPrecision(3))),
  ),
  byEngine(
    "How many times longer BigInt takes, and in brackets BigInt with sliding windows",
    ({ ratios }) => `${times(ratios[0])} (${times(ratios[1])})`,
  ),
  table(
    `How many times longer two libraries take, in Node.js ${parseInt(process.versions.node)}`,
    versions,
    (row) => againstLibraries[row].ratios.map((ratio) => `${Math.round(ratio)}x`),
  ),
].join("\n");
console.log(markdown);
writeFileSync(
  PAGE,
  readFileSync(PAGE, "utf8").replace(REGION, () => markdown),
);
