// js/test has installed the packed package in POWM_PROJECT.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { power, twoTo } from "./project/reference.js";

const project = process.env.POWM_PROJECT;
const node = (...args) =>
  execFileSync(process.execPath, args, { cwd: project, encoding: "utf8", stdio: "pipe" });

const { cases } = await import(join(project, "cases.js"));
for (const [name, run] of Object.entries(cases)) test(`Node.js: ${name}`, run);

test("the types fit a strict TypeScript project", () => {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  assert.equal(node(tsc, "--noEmit", "--strict", "--module", "nodenext", "--lib", "es2022", "types.ts"), "");
});

test("the module names no folder of this machine", async () => {
  const { default: binary } = await import(join(project, "node_modules/powm/dist/binary.js"));
  for (const folder of [homedir(), join(import.meta.dirname, "../..")])
    assert(!atob(binary).includes(`${folder}/`), folder);
});

test("secrets leave the module's memory", () => {
  const found = JSON.parse(node("--expose-gc", "wiping.js"));
  assert.deepEqual(found, { afterCall: false, whileHeld: true, afterCollection: false });
});

test("the squaring example", () => {
  const source = readFileSync(join(project, "examples/squaring.js"), "utf8");
  const modulus = BigInt(`0x${source.match(/\b[0-9a-f]{64}\b/g).join("")}`);
  const [once, often] = ["0", "10"].map((t) => BigInt(`0x${node("examples/squaring.js", t, "abc")}`));
  assert.ok(once > twoTo(2000));
  assert.equal(often, power(once, twoTo(1023), modulus));
  assert.throws(() => node("examples/squaring.js", "10"), { status: 2 });
});
