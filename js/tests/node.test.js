// What depends on the engine, in the Node.js that runs this.

import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { binary, node, project } from "./installed.js";
import { PROBE, disassemble, fuses, save } from "./wat.js";

const isFused = fuses(PROBE);
const { cases, hasTables } = await import(join(project, "cases.js"));
const text = disassemble(binary);

/** Runs counting.js on the module, with these instructions in place of each `relaxed_madd`. */
function countWith(madd) {
  const counter = (name) => `
    (global $${name} (export "${name}") (mut i32) (i32.const 0))
    (func $${name} (global.set $${name} (i32.add (global.get $${name}) (i32.const 1))))`;
  const counted = text
    .replaceAll("f64x2.relaxed_madd", "call $madds call $madd")
    .replaceAll("call_indirect", "call $calls call_indirect");
  const fields = `${counter("madds")} ${counter("calls")}
    (func $madd (param v128 v128 v128) (result v128) local.get 0 local.get 1 ${madd})`;
  return JSON.parse(node("counting.js", save("counted.wasm", counted, fields)));
}

describe(`Node.js ${process.versions.node}`, () => {
  test("takes the table kernel only with a fused multiply-add", () => assert.equal(hasTables(), isFused));

  for (const [name, run] of Object.entries(cases)) test(name, run);

  test("secrets leave the module's memory", () => {
    const found = JSON.parse(node("--expose-gc", "wiping.js"));
    assert.deepEqual(found, { afterCall: false, whileHeld: true, afterCollection: false });
  });

  test("a multiply-add that rounds twice is tried once, and never again", () => {
    assert.equal(countWith("f64x2.mul local.get 2 f64x2.add").madds, 1);
  });

  test("CrtKey runs its halves side by side", { skip: !isFused && "it has no fused multiply-add" }, () => {
    // Each product of a kernel is one indirect call.
    const { madds, half, both } = countWith("local.get 2 f64x2.relaxed_madd");
    assert(madds > 100_000 && half > 512 && both < 1.2 * half, `${madds}, ${half}, ${both}`);
  });
});
