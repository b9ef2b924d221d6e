// node counting.js MODULE
//
// Checks some powers in a module that counts its multiply-adds and its indirect calls, and prints the counts.

import assert from "node:assert/strict";
import { CrtKey, modPow } from "powm";
import { power, prime, random, rsaKey } from "./reference.js";
import { instance } from "./substitute.js";

const { madds, calls } = instance.exports;

function callsOf(run, expected) {
  // The first use of a length also runs its known-answer test.
  run();
  calls.value = 0;
  assert.equal(run(), expected);
  return calls.value;
}

const [p, q] = [prime(512), prime(512)];
const [x, numbers] = [random(511), rsaKey([p, q])];
const key = new CrtKey(numbers);
const half = callsOf(() => modPow(x, x, p), power(x, x, p));
const both = callsOf(() => key.pow(x), power(x, numbers.d, p * q));
console.log(JSON.stringify({ madds: madds.value, half, both }));
