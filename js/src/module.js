// Calls into the WebAssembly module, whose other side is rust/lib.rs.

import binary from "./binary.js";

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} resize_message
 * @property {() => number} message_start
 * @property {() => number} message_length
 * @property {() => number} new_modulus
 * @property {(exponentBits: number, budget: number) => number} new_table
 * @property {() => number} new_key
 * @property {(context: number) => void} release
 * @property {(context: number, vartime: boolean) => number} power
 * @property {(context: number) => number} base_from_seed
 * @property {(context: number, count: number) => number} square_repeatedly
 */

const RANGE_ERROR = 1;
const OTHER_ERROR = 2;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** @type {Exports | undefined} */
let instance;

/** The module, which the first call compiles. */
export function wasm() {
  if (!instance) {
    const text = atob(binary);
    const module = new WebAssembly.Module(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)));
    instance = /** @type {Exports} */ (new WebAssembly.Instance(module).exports);
  }
  return instance;
}

/**
 * A number in hex. Its length shows in the time of a power, so that is rounded up to 32 bits.
 *
 * @param {bigint} number not negative
 * @param {number} [bits] the least length
 */
export function hex(number, bits = 0) {
  const digits = number.toString(16);
  return digits.padStart(8 * Math.ceil(Math.max(digits.length, bits / 4) / 8), "0");
}

function readMessage() {
  const { memory, message_start, message_length } = wasm();
  return decoder.decode(new Uint8Array(memory.buffer, message_start() >>> 0, message_length()));
}

/**
 * Runs one export on some numbers, and throws the error that it reports.
 *
 * @param {string[]} numbers from {@link hex}
 * @param {(wasm: Exports) => number} run
 */
export function call(numbers, run) {
  const message = numbers.join();
  const start = wasm().resize_message(message.length) >>> 0;
  if (start === 0) throw new RangeError("out of memory");
  encoder.encodeInto(message, new Uint8Array(wasm().memory.buffer, start, message.length));
  const result = run(wasm());
  if (result === RANGE_ERROR) throw new RangeError(readMessage());
  if (result === OTHER_ERROR) throw new Error(readMessage());
  return result;
}

/**
 * As {@link call}, for an export that answers with a number.
 *
 * @param {string[]} numbers
 * @param {(wasm: Exports) => number} run
 */
export function compute(numbers, run) {
  call(numbers, run);
  const answer = readMessage();
  wasm().resize_message(0);
  return BigInt(`0x${answer}`);
}
