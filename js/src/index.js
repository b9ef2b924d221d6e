import { MAX_BITS, natural, residue, validModulus, validPrime, wholeNumber } from "./check.js";
import { Context } from "./context.js";
import { call, compute, hex, wasm } from "./module.js";

/** @type {(modulus: string) => number} */
const setUpModulus = (modulus) => call([modulus], (wasm) => wasm.new_modulus());

/** @type {(address: number, numbers: string[], vartime?: boolean) => bigint} */
const power = (address, numbers, vartime = false) => compute(numbers, (wasm) => wasm.power(address, vartime));

/** @type {(base: bigint, exponent: bigint, modulus: bigint) => string[]} */
const operands = (base, exponent, modulus) => [
  hex(residue(base, modulus)),
  hex(natural(exponent, "the exponent")),
];

/**
 * `base ** exponent` modulo `modulus`, from 0 to below the modulus.
 *
 * With an odd modulus, the arithmetic does not branch on the numbers. With an even one, its time
 * depends on the exponent. BigInt itself is never constant-time.
 *
 * @param {bigint} base
 * @param {bigint} exponent not negative
 * @param {bigint} modulus at least 1, of at most 65,536 bits
 * @returns {bigint}
 */
export function modPow(base, exponent, modulus) {
  const numbers = operands(base, exponent, validModulus(modulus));
  const address = setUpModulus(hex(modulus));
  try {
    return power(address, numbers);
  } finally {
    wasm().release(address);
  }
}

/** A modulus, set up once for many operations. If it is even, they are all variable-time. */
export class Modulus {
  #modulus;
  #context;

  /** @param {bigint} modulus at least 1, of at most 65,536 bits */
  constructor(modulus) {
    const digits = hex(validModulus(modulus));
    this.#modulus = modulus;
    this.#context = new Context(() => setUpModulus(digits));
  }

  /**
   * As {@link modPow}.
   *
   * @param {bigint} base
   * @param {bigint} exponent not negative
   * @returns {bigint}
   */
  pow(base, exponent) {
    return power(this.#context.address(), operands(base, exponent, this.#modulus));
  }

  /**
   * A faster power for a public exponent, such as 65537. The time depends on the exponent's bits.
   *
   * @param {bigint} base
   * @param {bigint} exponent not negative
   * @returns {bigint}
   */
  powVartime(base, exponent) {
    return power(this.#context.address(), operands(base, exponent, this.#modulus), true);
  }

  /**
   * The base of a delay, hashed from a public seed as `powm sqr --seed` does. Whoever can choose or
   * foresee a raw base can put its result together from earlier ones, with no delay.
   *
   * @param {string | Uint8Array} seed text counts as its UTF-8
   * @returns {bigint}
   */
  baseFromSeed(seed) {
    const bytes = typeof seed === "string" ? new TextEncoder().encode(seed) : seed;
    if (!(bytes instanceof Uint8Array)) throw new TypeError("the seed must be a string or a Uint8Array");
    const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const address = this.#context.address();
    return compute([digits], (wasm) => wasm.base_from_seed(address));
  }

  /**
   * `base ** (2 ** count)`, by `count` squarings one after another.
   *
   * @param {bigint} base
   * @param {number} count
   * @returns {bigint}
   */
  squareRepeatedly(base, count) {
    wholeNumber(count, Number.MAX_SAFE_INTEGER, "the count");
    const address = this.#context.address();
    return compute([hex(residue(base, this.#modulus))], (wasm) => wasm.square_repeatedly(address, count));
  }
}

/** A table of powers of one base. An even modulus gets no table, and is variable-time. */
export class FixedBase {
  /** @type {(exponent: bigint) => bigint} */
  #pow;

  /**
   * @param {bigint} base
   * @param {bigint} modulus at least 1, of at most 65,536 bits
   * @param {number} exponentBits the length of the exponents to come, up to 65,536
   */
  constructor(base, modulus, exponentBits) {
    const numbers = [hex(validModulus(modulus)), hex(residue(base, modulus))];
    const bits = 32 * Math.ceil(wholeNumber(exponentBits, MAX_BITS, "exponentBits") / 32);
    if ((modulus & 1n) === 0n) {
      const even = new Modulus(modulus);
      this.#pow = (exponent) => even.pow(base, exponent);
      return;
    }
    // More than two entries for each bit of exponent gain nothing. One takes eight bytes for 44 bits.
    const budget = Math.min(2 * bits + 2, 1024) * (Math.ceil(0.75 * numbers[0].length) + 32);
    const context = new Context(() => call(numbers, (wasm) => wasm.new_table(bits, budget)));
    this.#pow = (exponent) => power(context.address(), [hex(natural(exponent, "the exponent"), bits)]);
  }

  /**
   * The base to this power. An exponent longer than `exponentBits` may cost an ordinary power.
   *
   * @param {bigint} exponent not negative
   * @returns {bigint}
   */
  pow(exponent) {
    return this.#pow(exponent);
  }
}

/** An RSA private key, for the bare operation. Padding and blinding are the caller's. */
export class CrtKey {
  #context;

  /**
   * @param {object} key
   * @param {readonly bigint[]} key.primes two or more distinct odd primes, in any order
   * @param {bigint} key.d the private exponent
   * @param {bigint} key.e the public exponent, which checks each result
   */
  constructor(key) {
    if (!Array.isArray(key?.primes))
      throw new TypeError("the key must be { primes, d, e }, with an array of primes");
    const primes = Array.from(key.primes, validPrime);
    const numbers = [natural(key.d, "d"), natural(key.e, "e"), ...primes].map((number) => hex(number));
    primes.reduce((product, prime) => validModulus(product * prime, "the product of the primes"), 1n);
    this.#context = new Context(() => call(numbers, (wasm) => wasm.new_key()));
  }

  /**
   * `input ** d` modulo the product of the primes.
   *
   * @param {bigint} input from 0 to below that product
   * @returns {bigint}
   * @throws {Error} if the result fails its check, as a wrong one would give the key away
   */
  pow(input) {
    return power(this.#context.address(), [hex(natural(input, "the input"))]);
  }
}
