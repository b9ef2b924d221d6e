// node counting.js MODULE
//
// Checks some powers in a module that counts its multiply-adds and its indirect calls, and prints the counts.

import assert from "node:assert/strict";
import { CrtKey, modPow } from "powm";
import { power, prime, random, rsaKey } from "./reference.js";
import { instance } from "./substitute.js";

const { madds, calls } = instance.exports;

/** Gives the calls of a second run, and how many more the first made for a known-answer test. */
function callsOf(run, expected) {
  const [first, second] = [0, 1].map(() => {
    calls.value = 0;
    assert.equal(run(), expected);
    return calls.value;
  });
  return [second, first - second];
}

function isTested(bits) {
  const modulus = random(bits) | 1n;
  return callsOf(() => modPow(3n, 5n, modulus), 243n)[1] > 0;
}

const [p, q] = [prime(512), prime(512)];
const [x, numbers] = [random(511), rsaKey([p, q])];
const key = new CrtKey(numbers);
const [half] = callsOf(() => modPow(x, x, p), power(x, x, p));
const [both] = callsOf(() => key.pow(x), power(x, numbers.d, p * q));
const tested = Array.from({ length: 150 }, (_, i) => 280 + i).filter(isTested);
const hasFailed = Boolean(instance.exports.self_test_failed());
console.log(JSON.stringify({ madds: madds.value, half, both, tested, hasFailed }));
