// node embed.js MODULE
//
// Prints dist/binary.js. Inside a script, the module needs no fetch, no await and no help from a bundler.
//
// One relaxed instruction is enough for an older engine to reject a module. A second module for those
// engines would double the package, so the script lists the places where that one would differ.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import loadWabt from "wabt";

/** `drop drop nop`, which has the length and the type of `f64x2.relaxed_madd`. */
const stub = [0x1a, 0x1a, 0x01];

const wabt = await loadWabt();
const features = { relaxed_simd: true };
const assemble = (text) => Buffer.from(wabt.parseWat("powm.wat", text, features).toBinary({}).buffer);

const text = wabt.readWasm(readFileSync(process.argv[2]), features).toText({});
const [binary, plain] = [text, text.replaceAll("f64x2.relaxed_madd", "drop drop nop")].map(assemble);

const [patched, places] = [Buffer.from(binary), []];
for (let at = 0; at < binary.length; at++) {
  if (patched[at] === plain[at]) continue;
  patched.set(stub, at);
  places.push(at);
}
assert(patched.equals(plain));
// This throws if any other relaxed instruction is left.
wabt.readWasm(plain, { relaxed_simd: false }).validate();

const probe = assemble(`(module (func (param v128) (result v128)
  (f64x2.relaxed_madd (local.get 0) (local.get 0) (local.get 0))))`);

console.log(`export default "${binary.toString("base64")}";`);
console.log(`export const probe = ${JSON.stringify([...probe])};`);
console.log(`export const withoutRelaxedSimd = ${JSON.stringify({ stub, places })};`);
