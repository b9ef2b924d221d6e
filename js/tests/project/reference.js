// Seeded operands, and the arithmetic that powm is compared with.

export const twoTo = (bits) => 1n << BigInt(bits);

let state = 1n;

/** A number of exactly this length. */
export function random(bits) {
  let digits = "0x0";
  for (let i = 0; i < bits; i += 32) {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    digits += (state >> 32n).toString(16).padStart(8, "0");
  }
  return BigInt.asUintN(bits, BigInt(digits)) | (twoTo(bits) >> 1n);
}

/** Square and multiply. */
export function power(base, exponent, modulus) {
  let result = 1n % modulus;
  base = ((base % modulus) + modulus) % modulus;
  for (const bit of exponent.toString(2)) {
    result = (result * result) % modulus;
    if (bit === "1") result = (result * base) % modulus;
  }
  return result;
}

/** The inverse of `a` modulo `m`, which share no factor. */
export const inverse = (a, m) => (a === 1n ? 1n : (1n + m * (a - inverse(m % a, a))) / a);

/** A probable prime of exactly this length, which suits the public exponent 65537. */
export function prime(bits) {
  for (let candidate = random(bits) | 1n; ; candidate += 2n) {
    const hasNoSmallFactor = [3n, 5n, 7n, 11n, 13n, 17n, 19n].every((factor) => candidate % factor !== 0n);
    if (hasNoSmallFactor && candidate % 65537n !== 1n && power(2n, candidate, candidate) === 2n)
      return candidate;
  }
}

export function rsaKey(primes, e = 65537n) {
  const totient = primes.reduce((product, prime) => product * (prime - 1n), 1n);
  return { primes, d: inverse(e, totient), e };
}
