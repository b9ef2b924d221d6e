// What depends on the engine, in the Node.js that runs this.

import assert from "node:assert/strict";
import { join } from "node:path";
import { before, describe, test } from "node:test";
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

  test("the module is compiled once", () => assert.equal(node("compiling.js"), "1"));

  for (const pattern of ["discarded", "scattered"]) {
    test(`memory stays under 40 MiB with ${pattern} objects`, () => {
      const mebibytes = Number(node("filling.js", pattern));
      assert(mebibytes > 8 && mebibytes < 40, `${mebibytes} MiB`);
    });
  }

  test("secrets leave the module's memory", () => {
    const found = JSON.parse(node("--expose-gc", "wiping.js"));
    assert.deepEqual(found, { afterCall: false, whileHeld: true, afterCollection: false });
  });

  test("a multiply-add that rounds twice is tried once, and never again", () => {
    assert.equal(countWith("f64x2.mul local.get 2 f64x2.add").madds, 1);
  });

  describe("the table kernel", { skip: !isFused && "it has no fused multiply-add" }, () => {
    const FUSED = "local.get 2 f64x2.relaxed_madd";
    let counts;
    before(() => (counts = countWith(FUSED)));

    test("runs the halves of a CrtKey side by side", () => {
      // Each product of a kernel is one indirect call.
      const { madds, half, both } = counts;
      assert(madds > 100_000 && half > 512 && both < 1.2 * half, `${madds}, ${half}, ${both}`);
    });

    test("takes one known-answer test for each number of limbs", () => {
      // Seven limbs hold up to 323 bits, and each further one 47 more.
      assert.deepEqual(counts.tested, [280, 324, 371, 418]);
    });

    test("gives way if it is broken, and the module says so", () => {
      // Only the first multiply-add is right, which is the one that asks whether the engine fuses.
      const broken = countWith(`${FUSED} local.get 2 (i32.eq (global.get $madds) (i32.const 1)) select`);
      assert.deepEqual([counts.hasFailed, broken.hasFailed], [false, true]);
    });
  });
});
