// node trace.js MODULE SEED
//
// Works on secrets of fixed lengths that the seed picks, in a module that hashes its own branches
// and addresses. Prints that hash after each operation, with one of what is left on the stack.

import assert from "node:assert/strict";
import { checkPrimeSync, createHash } from "node:crypto";
import { CrtKey, FixedBase, Modulus, modPow } from "powm";
import { inverse, random, twoTo } from "./reference.js";
import { instance } from "./substitute.js";

/** Rust puts the stack at the start of the memory. */
const STACK_BYTES = 1 << 20;
const seed = process.argv[3];

const secret = (bits) => [twoTo(bits) - 1n, twoTo(bits - 1), random(bits), random(bits)][seed];

function prime(bits) {
  // Not by powm, as the search would show in the trace.
  for (let candidate = secret(bits - 3) | (3n << BigInt(bits - 2)) | 1n; ; candidate += 2n) {
    if (checkPrimeSync(candidate) && candidate % 65537n !== 1n) return candidate;
  }
}

function key(...lengths) {
  const primes = lengths.map(prime);
  const totient = (primes[0] - 1n) * (primes[1] - 1n);
  return new CrtKey({ primes, d: inverse(65537n, totient) + 16n * totient, e: 65537n });
}

const n = secret(1024) | 1n;

const operations = {
  modPow: () => modPow(secret(1500), secret(256), n),
  shortModPow: () => modPow(secret(256), secret(256), secret(256) | 1n),
  modPowOfAnyLength: () => modPow(secret(700), secret(32), secret(700) | 1n),
  modPowInPasses: () => modPow(secret(4096), secret(32), secret(4096) | 1n),
  longModPow: () => modPow(secret(64), secret(32), secret(44_000) | 1n),
  squareRepeatedly: () => new Modulus(n).squareRepeatedly(secret(1024), 9),
  publicExponent: () => new Modulus(n).powVartime(secret(1024), 65537n),
  FixedBase: () => new FixedBase(secret(1024), n, 256).pow(secret(256 >> seed)),
  CrtKey: () => key(512, 544).pow(secret(1024)),
  usualCrtKey: () => key(1024, 992).pow(secret(1024)),
  secretExponentVartime: () => new Modulus(n).powVartime(3n, secret(256)),
};
const hashes = Object.entries(operations).map(([name, run]) => {
  instance.exports.hash.value = 0;
  run();
  const stack = new Uint8Array(instance.exports.memory.buffer, 0, STACK_BYTES);
  return [name, `${instance.exports.hash.value} ${createHash("sha256").update(stack).digest("hex")}`];
});
assert(!instance.exports.self_test_failed(), "a kernel has failed its known-answer test");
console.log(JSON.stringify(Object.fromEntries(hashes)));
