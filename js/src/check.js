// Checks of arguments. No message shows a value, which may be secret.

export const MAX_BITS = 65_536;
const PAST_LIMIT = 1n << BigInt(MAX_BITS);

/** @type {(value: unknown, type: string, name: string) => void} */
function checkType(value, type, name) {
  if (typeof value !== type) {
    throw new TypeError(`${name} must be a ${type}, not ${value === null ? "null" : typeof value}`);
  }
}

/** @type {(value: bigint, name: string) => bigint} */
export function natural(value, name) {
  checkType(value, "bigint", name);
  if (value < 0n) throw new RangeError(`${name} must not be negative`);
  return value;
}

/** @type {(value: bigint, name?: string) => bigint} */
export function validModulus(value, name = "the modulus") {
  checkType(value, "bigint", name);
  if (value < 1n) throw new RangeError(`${name} must be at least 1`);
  if (value >= PAST_LIMIT) throw new RangeError(`${name} has more than ${MAX_BITS} bits`);
  return value;
}

/** @type {(value: bigint) => bigint} */
export function validPrime(value) {
  checkType(value, "bigint", "each prime");
  if (value < 3n || (value & 1n) === 0n) throw new RangeError("each prime must be odd and at least 3");
  return validModulus(value, "a prime");
}

/**
 * A congruent number that is not negative.
 *
 * @type {(value: bigint, modulus: bigint) => bigint}
 */
export function residue(value, modulus) {
  checkType(value, "bigint", "the base");
  return value < 0n ? (value % modulus) + modulus : value;
}

/** @type {(value: number, most: number, name: string) => number} */
export function wholeNumber(value, most, name) {
  checkType(value, "number", name);
  if (!Number.isInteger(value) || value < 0 || value > most) {
    throw new RangeError(`${name} must be a whole number from 0 to ${most}`);
  }
  return value;
}
