// The tests that run in both Node.js and the browser, on the installed package.

import * as powm from "powm";
import { heapBytes, memory, selfTestFailed } from "./memory.js";
import { power, prime, random, rsaKey, twoTo } from "./reference.js";

const { CrtKey, FixedBase, Modulus, modPow } = powm;

function equal(actual, expected, ...context) {
  if (actual !== expected) throw new Error(`${actual} is not ${expected}, for ${context.join(", ")}`);
}

function throws(run, name, message) {
  let error;
  try {
    run();
  } catch (caught) {
    error = caught;
  }
  equal(String(error), `${name}: ${message}`, run);
}

const checkPower = (...operands) => equal(modPow(...operands), power(...operands), ...operands);

/** Repeats a limb of this width, in a number of exactly this length. */
const repeated = (limb, width, bits) =>
  BigInt.asUintN(bits, (limb * twoTo(width * Math.ceil(bits / width))) / (twoTo(width) - 1n)) |
  twoTo(bits - 1);

/** The integer kernel's limbs are signed, so all ones carries furthest, and 0x1fff and 0x2000 make the largest products. */
function checkLength(bits, exponent) {
  const values = [
    random(bits),
    twoTo(bits) - 1n,
    repeated(0x1fffn, 14, bits),
    repeated(0x2000n, 14, bits),
    twoTo(bits - 1),
  ];
  values.forEach((value, i) => {
    const modulus = value | 1n;
    checkPower(values[(i + 1) % values.length], exponent, modulus);
    if (bits > 5000) return;
    // Bases whose Montgomery form has those limbs too.
    const inverseRadix = modPow((modulus + 1n) / 2n, BigInt(112 * Math.ceil((bits + 4) / 112)), modulus);
    checkPower((modulus - 2n) * inverseRadix, exponent, modulus);
    checkPower(values[2 + (i % 2)] * inverseRadix, exponent, modulus);
  });
}

const mersenne = (...exponents) => exponents.map((bits) => twoTo(bits) - 1n);

/** Whether moduli get the table kernel, which shows in the memory that they take. */
export function hasTables() {
  const modulus = twoTo(2048) - 1n;
  modPow(2n, 3n, modulus);
  const before = heapBytes();
  new Modulus(modulus);
  return heapBytes() - before > 10_000;
}

/** A broken kernel gives way to the next, whose answers are right. So each case also fails if that has happened. */
function withNoFallback(cases) {
  const checked = (run) => () => {
    run();
    // There is no module before the first call.
    if (selfTestFailed?.()) throw new Error("a kernel has failed its known-answer test");
  };
  return Object.fromEntries(Object.entries(cases).map(([name, run]) => [name, checked(run)]));
}

export const cases = withNoFallback({
  "hashes a seed as the other libraries do"() {
    const modulus = new Modulus(twoTo(127) - 1n);
    equal(modulus.baseFromSeed("round 7"), 0x3e6a468bf440723722ae742149fd7028n);
    equal(modulus.baseFromSeed(new Uint8Array([0, 1])), 0x282e54a11a33441229e7cc06aba28f12n);
    equal(modulus.baseFromSeed(""), 0x230988832aa0f2c67ca4abcaecfc6a8dn);
    throws(() => modulus.baseFromSeed(7n), "TypeError", "the seed must be a string or a Uint8Array");
  },

  "exports four names"() {
    equal(Object.keys(powm).sort().join(), "CrtKey,FixedBase,Modulus,modPow");
  },

  "every small case"() {
    for (let modulus = 1n; modulus <= 20n; modulus++) {
      for (let base = -21n; base <= 21n; base++) {
        for (let exponent = 0n; exponent <= 5n; exponent++) {
          equal(
            modPow(base, exponent, modulus),
            ((base ** exponent % modulus) + modulus) % modulus,
            base,
            exponent,
            modulus,
          );
        }
      }
    }
  },

  "every length up to 250 bits"() {
    for (let bits = 1; bits <= 250; bits++) checkLength(bits, random(40));
  },

  "both sides of each change of length up to 4,700 bits"() {
    for (let bits = 332; bits <= 4700; bits += 112)
      [bits, bits + 1].forEach((n) => checkLength(n, random(12)));
  },

  "the table kernel's largest limbs, at each of its lengths up to 4,700 bits and at the ends of each width"() {
    const ranges = { 47: [192, 2156], 46: [2157, 4455], 45: [4456, 8992], 44: [8993, 16_384] };
    for (const [width, [least, most]] of Object.entries(ranges).map(([key, range]) => [Number(key), range])) {
      const lengths = [least, most + 1];
      for (let bits = most; bits >= least; bits -= width)
        if (bits === most || bits <= 4700) lengths.push(bits);
      for (const bits of lengths) {
        const [high, low] = [1n, 0n].map((less) => repeated(twoTo(width - 1) - less, width, bits));
        checkPower(high, 11n, low | 1n);
        checkPower(low, 11n, high | 1n);
        equal(new FixedBase(high, low | 1n, 0).pow(0n), 1n, bits);
      }
    }
  },

  "long moduli, up to the limit"() {
    for (const bits of [7680, 15_360, 43_004, 43_005, 65_516, 65_517, 65_536]) checkLength(bits, 3n);
  },

  "long exponents and long bases"() {
    for (const bits of [31, 32, 33, 96, 97, 400, 401, 2048, 5000]) {
      for (const exponent of [random(bits), twoTo(bits) - 1n, twoTo(bits)]) {
        checkPower(-random(3 * bits), exponent, random(1024) | 1n);
      }
    }
    checkPower(random(200_000), random(70_000), random(100) | 1n);
  },

  "even moduli"() {
    for (const twos of [1, 63, 64, 65, 1000]) {
      for (const odd of [1n, 3n, random(2048) | 1n]) {
        for (const base of [random(3000) | 1n, -2n * random(100)])
          checkPower(base, random(70), odd * twoTo(twos));
      }
    }
    checkPower(random(65_536), 3n, twoTo(65_536) - 2n);
  },

  Modulus() {
    for (const n of [1n, 2n, random(2048) | 1n, 6n * random(700)]) {
      const modulus = new Modulus(n);
      for (const base of [0n, random(2100), -random(500)]) {
        for (const exponent of [0n, 1n, 65537n, random(300)]) {
          equal(modulus.pow(base, exponent), power(base, exponent, n), base, exponent, n);
          equal(modulus.powVartime(base, exponent), power(base, exponent, n), base, exponent, n);
        }
        for (const count of [0, 1, 500]) {
          equal(modulus.squareRepeatedly(base, count), power(base, twoTo(count), n), base, count, n);
        }
      }
    }
  },

  FixedBase() {
    for (const modulus of [1n, 3n, random(109) | 1n, random(2048) | 1n, 4n * random(500)]) {
      for (const bits of [0, 1, 224, 1000]) {
        const base = bits === 224 ? -random(3000) : random(200);
        const table = new FixedBase(base, modulus, bits);
        for (const exponent of [0n, 1n, random(bits), twoTo(bits) - 1n, random(bits + 100)]) {
          equal(table.pow(exponent), power(base, exponent, modulus), base, exponent, modulus);
        }
      }
    }
    const longest = twoTo(65_536) - 3n;
    equal(new FixedBase(-2n, longest, 0).pow(5n), longest - 32n);
    equal(new FixedBase(2n, 101n, 65_536).pow(twoTo(65_535)), power(2n, twoTo(65_535), 101n));
  },

  CrtKey() {
    // Primes within an eighth of each other's length share a vector.
    const paired = [
      [192, 168],
      [256, 256],
      [470, 512],
      [250, 256, 256],
      [200, 200, 300, 300],
    ].map((bits) => bits.map(prime));
    for (const primes of [
      [61n, 53n],
      mersenne(521, 1279),
      mersenne(607, 89, 521),
      mersenne(2203, 2281),
      ...paired,
    ]) {
      const numbers = rsaKey(primes);
      const [key, n] = [new CrtKey(numbers), primes.reduce((a, b) => a * b)];
      for (const input of [0n, 1n, primes[0], n - 1n, random(1100) % n]) {
        equal(key.pow(input), power(input, numbers.d, n), input, n);
      }
      for (const input of [n, n + 1n, n << 64n]) {
        throws(() => key.pow(input), "RangeError", "the RSA input must be below the modulus");
      }
      throws(() => key.pow(-1n), "RangeError", "the input must not be negative");
    }
  },

  "RSA-2048 and RSA-3072"() {
    // Primes just below a power of two, since a search would take seconds.
    for (const [bits, ...gaps] of [
      [1024, 105n, 179n],
      [1536, 3453n, 4977n],
    ]) {
      const numbers = rsaKey(gaps.map((gap) => twoTo(bits) - gap));
      const [key, n] = [new CrtKey(numbers), numbers.primes[0] * numbers.primes[1]];
      for (const message of [2n, n - 2n, random(2 * bits - 1)])
        equal(key.pow(power(message, numbers.e, n)), message, bits);
    }
  },

  "a damaged key gives no result"() {
    const key = rsaKey(mersenne(521, 607));
    const [p, q] = key.primes;
    for (const damage of [{ d: key.d + 2n }, { e: 3n }, { primes: [p, q + 2n] }]) {
      const run = () => new CrtKey({ ...key, ...damage }).pow(random(1000));
      throws(
        run,
        "Error",
        "the RSA result failed its check with the public exponent, or a table its checksum",
      );
    }
  },

  "errors name their cause"() {
    const [modulus, table, key] = [new Modulus(7n), new FixedBase(2n, 7n, 8), rsaKey([61n, 53n])];
    const withModulus = [(n) => modPow(2n, 3n, n), (n) => new Modulus(n), (n) => new FixedBase(2n, n, 8)];
    const withExponent = [
      (e) => modPow(2n, e, 7n),
      (e) => modulus.pow(2n, e),
      (e) => modulus.powVartime(2n, e),
      (e) => table.pow(e),
    ];
    const withBase = [
      (b) => modPow(b, 3n, 7n),
      (b) => modulus.pow(b, 3n),
      (b) => modulus.squareRepeatedly(b, 1),
      (b) => new FixedBase(b, 8n, 8),
    ];
    for (const [name, calls] of Object.entries({
      modulus: withModulus,
      exponent: withExponent,
      base: withBase,
    })) {
      for (const [type, value] of Object.entries({
        number: 3,
        string: "3",
        null: null,
        undefined,
        object: [3n],
      })) {
        calls.forEach((call) =>
          throws(() => call(value), "TypeError", `the ${name} must be a bigint, not ${type}`),
        );
      }
    }
    for (const call of withModulus) {
      [0n, -7n].forEach((n) => throws(() => call(n), "RangeError", "the modulus must be at least 1"));
      throws(() => call(twoTo(65_536)), "RangeError", "the modulus has more than 65536 bits");
    }
    withExponent.forEach((call) =>
      throws(() => call(-1n), "RangeError", "the exponent must not be negative"),
    );
    for (const count of [-1, 0.5, NaN, 2 ** 53]) {
      throws(
        () => modulus.squareRepeatedly(2n, count),
        "RangeError",
        "the count must be a whole number from 0 to 9007199254740991",
      );
    }
    throws(() => modulus.squareRepeatedly(2n, 1n), "TypeError", "the count must be a number, not bigint");
    throws(() => new FixedBase(2n, 7n), "TypeError", "exponentBits must be a number, not undefined");
    throws(
      () => new FixedBase(2n, 7n, 65_537),
      "RangeError",
      "exponentBits must be a whole number from 0 to 65536",
    );

    const keyWith = (changes) => () => new CrtKey({ ...key, ...changes });
    throws(() => new CrtKey(), "TypeError", "the key must be { primes, d, e }, with an array of primes");
    throws(keyWith({ d: undefined }), "TypeError", "d must be a bigint, not undefined");
    throws(keyWith({ e: -3n }), "RangeError", "e must not be negative");
    throws(keyWith({ primes: [61, 53] }), "TypeError", "each prime must be a bigint, not number");
    throws(keyWith({ primes: [61n, 54n] }), "RangeError", "each prime must be odd and at least 3");
    throws(
      keyWith({ primes: [61n, 61n], d: 53n }),
      "RangeError",
      "two factors of the modulus are equal or share a divisor",
    );
    throws(keyWith({ primes: [61n] }), "RangeError", "an RSA key needs two or more primes, each at least 3");
    throws(
      keyWith({ primes: mersenne(40_000, 40_001) }),
      "RangeError",
      "the product of the primes has more than 65536 bits",
    );
    throws(() => new CrtKey(key).pow(5), "TypeError", "the input must be a bigint, not number");
    equal(modulus.pow(2n, 5n), 4n);
  },

  "memory stays flat in a synchronous loop of calls and errors"() {
    const [n, damaged] = [random(2048) | 1n, new CrtKey({ primes: [61n, 53n], d: 5n, e: 17n })];
    const base = random(20_000);
    const before = memory.buffer.byteLength;
    // More in all than the memory holds, even if each call left only its base behind.
    for (let passed = 0; passed < before; passed += 2500) {
      modPow(3n, 0n, n - 1n);
      modPow(base, 0n, 7n);
      throws(() => damaged.pow(base), "RangeError", "the RSA input must be below the modulus");
      throws(
        () => damaged.pow(2n),
        "Error",
        "the RSA result failed its check with the public exponent, or a table its checksum",
      );
    }
    equal(memory.buffer.byteLength, before);
  },

  "memory is bounded in a synchronous loop of new objects, and old ones still work"() {
    const [n, key] = [random(1024) | 1n, rsaKey(mersenne(521, 607))];
    const old = [new Modulus(n), new FixedBase(3n, n, 256), new CrtKey(key)];
    const [long, huge] = [random(200_000), random(3000) | 1n];
    // Together these make over 100 MB.
    for (let i = 0; i < 12_000; i++) new Modulus(huge);
    for (let i = 0; i < 2000; i++) new CrtKey({ primes: [3n, 5n], d: 3n, e: long });
    for (let i = 0; i < 2500; i++) new FixedBase(2n, 101n, 1024);
    equal(heapBytes() < 21 << 20, true, heapBytes());
    equal(old[0].pow(3n, 99n), power(3n, 99n, n));
    equal(old[1].pow(99n), power(3n, 99n, n));
    equal(old[2].pow(99n), power(99n, key.d, key.primes[0] * key.primes[1]));
  },
});
