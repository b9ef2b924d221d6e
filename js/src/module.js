// Calls into the WebAssembly module, whose other side is rust/lib.rs.

import binary, { probe, withoutRelaxedSimd } from "./binary.js";

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} resize_message
 * @property {() => number} message_start
 * @property {() => number} message_length
 * @property {() => number} heap_bytes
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
/** In a browser, the encoder and the decoder take longer to start than it takes to copy so many characters. */
const SHORT_MESSAGE = 255;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** @type {Exports | undefined} */
let instance;
let view = new Uint8Array();

/**
 * The module has two kernels, and takes the faster if its multiply-add gives a known answer. The stub
 * gives a wrong one, as does an engine that does not fuse the instruction.
 */
function compile() {
  const text = atob(binary);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  if (!WebAssembly.validate(Uint8Array.from(probe))) {
    for (const place of withoutRelaxedSimd.places) bytes.set(withoutRelaxedSimd.stub, place);
  }
  return new WebAssembly.Module(bytes);
}

/** The module, which the first call compiles. */
export function wasm() {
  return (instance ??= /** @type {Exports} */ (new WebAssembly.Instance(compile()).exports));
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

/** The module's memory. When that grows, the old view of it becomes empty. */
function memory() {
  if (view.length === 0) view = new Uint8Array(wasm().memory.buffer);
  return view;
}

/** @param {string} message in ASCII */
function writeMessage(message) {
  const start = wasm().resize_message(message.length) >>> 0;
  if (start === 0) throw new RangeError("out of memory");
  const bytes = memory();
  if (message.length > SHORT_MESSAGE) encoder.encodeInto(message, bytes.subarray(start));
  else for (let i = 0; i < message.length; i++) bytes[start + i] = message.charCodeAt(i);
}

/** @returns {string} */
function readMessage() {
  const start = wasm().message_start() >>> 0;
  const bytes = memory().subarray(start, start + wasm().message_length());
  return bytes.length > SHORT_MESSAGE
    ? decoder.decode(bytes)
    : Reflect.apply(String.fromCharCode, null, bytes);
}

/**
 * Runs one export on some numbers, and throws the error that it reports.
 *
 * @param {string[]} numbers from {@link hex}
 * @param {(wasm: Exports) => number} run
 */
export function call(numbers, run) {
  writeMessage(numbers.join());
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
