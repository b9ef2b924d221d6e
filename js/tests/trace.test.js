import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { test } from "node:test";
import { binary, node, withoutRelaxedSimd } from "./installed.js";
import { PROBE, disassemble, fuses, save } from "./wat.js";

/** Instructions that take a condition or an address from the top of the stack. An engine may branch for `select`. */
const TRACED = /^ +(?=(br_if|br_table|if|select|call_indirect|\w+\.load(?!\d+_lane)\w*)\b)/gm;
const TRACER = `
  (global $hash (export "hash") (mut i32) (i32.const 0))
  (func $trace (param i32) (result i32)
    (global.set $hash (i32.mul (i32.rotl (i32.add (global.get $hash) (local.get 0)) (i32.const 5)) (i32.const 0x9e3779b1)))
    (local.get 0))`;

// js/test runs this in a Node.js of each kind.
const kernel = fuses(PROBE) ? "table" : "integer";

if (kernel === "integer" && WebAssembly.validate(Uint8Array.from(PROBE))) {
  test("with the table kernel", { skip: "the engine does not fuse its multiply-add" });
  // tests/run collects these.
  if (process.env.POWM_SKIPS)
    appendFileSync(
      process.env.POWM_SKIPS,
      "fma: the npm package's tests of the table kernel, and its trace\n",
    );
}

test(`with the ${kernel} kernel, no branch, load address or remnant on the stack depends on a secret`, () => {
  const bytes = Buffer.from(binary);
  if (kernel === "integer")
    withoutRelaxedSimd.places.forEach((place) => bytes.set(withoutRelaxedSimd.stub, place));
  const traced = save("traced.wasm", disassemble(bytes).replace(TRACED, "call $$trace "), TRACER);

  const [first, ...others] = ["0", "1", "2", "3"].map((seed) => JSON.parse(node("trace.js", traced, seed)));
  for (const other of others) {
    // The trace must see a leak where there is one.
    assert.notEqual(other.secretExponentVartime, first.secretExponentVartime);
    assert.deepEqual({ ...other, secretExponentVartime: 0 }, { ...first, secretExponentVartime: 0 });
  }
});
