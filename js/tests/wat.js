// WebAssembly as text, for tests that change the module or ask what an engine does.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import loadWabt from "wabt";
import { project } from "./installed.js";

const wabt = await loadWabt();
const features = { relaxed_simd: true };

const assemble = (text) => wabt.parseWat("test.wat", text, features).toBinary({}).buffer;
export const disassemble = (binary) => wabt.readWasm(binary, features).toText({});

/** Writes a module with some more fields into the project, and returns the file's name. */
export function save(name, text, fields) {
  writeFileSync(join(project, name), assemble(text.replace(/\)\s*$/, () => `${fields})`)));
  return name;
}

export const PROBE = Array.from(
  assemble(`(module (func (export "madd") (param f64 f64 f64) (result f64)
    (f64x2.extract_lane 0
      (f64x2.relaxed_madd (f64x2.splat (local.get 0)) (f64x2.splat (local.get 1)) (f64x2.splat (local.get 2))))))`),
);

/** Whether the engine that runs this has a fused multiply-add, found from {@link PROBE} and without powm. */
export function fuses(probe) {
  const bytes = Uint8Array.from(probe);
  return (
    WebAssembly.validate(bytes) &&
    new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.madd(0.1, 10, -1) === 2 ** -54
  );
}
