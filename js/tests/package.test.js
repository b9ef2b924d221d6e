// What does not depend on the engine.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { binary, node, project } from "./installed.js";
import { power, twoTo } from "./project/reference.js";

test("the types fit a strict TypeScript project", () => {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  assert.equal(node(tsc, "--noEmit", "--strict", "--module", "nodenext", "--lib", "es2022", "types.ts"), "");
});

test("the module names no folder of this machine", () => {
  for (const folder of [homedir(), join(import.meta.dirname, "../..")])
    assert(!binary.includes(`${folder}/`), folder);
});

test("the script is under 500 KB", () => {
  const { outputFiles } = buildSync({
    entryPoints: ["powm"],
    absWorkingDir: project,
    bundle: true,
    write: false,
  });
  assert(outputFiles[0].contents.length < 500_000, `${outputFiles[0].contents.length} bytes`);
});

test("the squaring example", () => {
  const source = readFileSync(join(project, "examples/squaring.js"), "utf8");
  const modulus = BigInt(`0x${source.match(/\b[0-9a-f]{64}\b/g).join("")}`);
  const [once, often] = ["0", "10"].map((t) => BigInt(`0x${node("examples/squaring.js", t, "abc")}`));
  assert.ok(once > twoTo(2000));
  assert.equal(often, power(once, twoTo(1023), modulus));
  assert.throws(() => node("examples/squaring.js", "10"), { status: 2 });
});
