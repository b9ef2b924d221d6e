// The measurements, in Node.js or in a browser. A peer takes an exponent and a modulus, and gives a
// function from a base to its power.

import { CrtKey, modPow } from "../dist/index.js";
import { inverse, power, random } from "../tests/project/reference.js";

const SIZES = [
  [256, 256],
  [512, 512],
  [1024, 1024],
  [2048, 256],
  [2048, 2048],
  [3072, 256],
  [7680, 384],
  [15_360, 512],
];
/** Each contender stops repeating once it has had this long on a row. */
const MILLISECONDS = 600;
/** A slice is long enough for a browser's coarse clock. */
const SLICE = 1;

/** Runs powm and the peers in turn. Gives the name, powm's best time, and each peer's over that. */
function race(name, expected, powm, peerRuns) {
  const contenders = [powm, ...peerRuns].map((run) => ({ run, best: Infinity, spent: 0 }));
  while (contenders.some(({ spent }) => spent < MILLISECONDS)) {
    for (const contender of contenders.filter(({ spent }) => spent < MILLISECONDS)) {
      let [calls, elapsed] = [0, 0];
      for (const start = performance.now(); elapsed < SLICE; calls++) {
        if (contender.run() !== expected) throw new Error(`${name}: a wrong result`);
        elapsed = performance.now() - start;
      }
      contender.best = Math.min(contender.best, elapsed / calls);
      // By the best time, so that a busy machine does not cut the repetitions.
      contender.spent += contender.best * calls;
    }
  }
  const [time, ...theirs] = contenders.map(({ best }) => best);
  return { name, time, ratios: theirs.map((theirs) => theirs / time) };
}

function plain([bits, exponentBits], peers) {
  const [base, exponent, modulus] = [random(bits - 1), random(exponentBits), random(bits) | 1n];
  const peerRun = (peer) => {
    const pow = peer(exponent, modulus);
    return () => pow(base);
  };
  const name = `${bits}/${exponentBits}`;
  return race(
    name,
    power(base, exponent, modulus),
    () => modPow(base, exponent, modulus),
    peers.map(peerRun),
  );
}

function rsa([bits, primes], peers) {
  const [p, q] = primes.map(BigInt);
  const [e, message] = [65537n, random(bits - 2)];
  const [d, input, coefficient] = [
    inverse(e, (p - 1n) * (q - 1n)),
    power(message, e, p * q),
    modPow(q, p - 2n, p),
  ];
  const key = new CrtKey({ primes: [p, q], d, e });
  const peerRun = (peer) => {
    const [powP, powQ] = [p, q].map((prime) => peer(d % (prime - 1n), prime));
    return () => {
      const [a, b] = [powP(input % p), powQ(input % q)];
      return b + q * (((a + p - (b % p)) * coefficient) % p);
    };
  };
  return race(`RSA ${bits}`, message, () => key.pow(input), peers.map(peerRun));
}

function slidingWindows(exponent, modulus) {
  const bits = exponent.toString(2);
  const width = bits.length > 671 ? 6 : 5;
  const windows = bits.match(new RegExp(`0|1(.{0,${width - 2}}1)?`, "g"));
  return (base) => {
    const [odd, square] = [[base % modulus], (base * base) % modulus];
    while (odd.length < 1 << (width - 1)) odd.push((odd.at(-1) * square) % modulus);
    let x = 1n;
    for (const window of windows) {
      for (let i = 0; i < window.length; i++) x = (x * x) % modulus;
      if (window !== "0") x = (x * odd[parseInt(window, 2) >> 1]) % modulus;
    }
    return x;
  };
}

const ON_BIGINT = [(exponent, modulus) => (base) => power(base, exponent, modulus), slidingWindows];

/** A result for each size. */
export const measure = (primes, peers = ON_BIGINT) => [
  ...SIZES.map((size) => plain(size, peers)),
  ...Object.entries(primes).map((key) => rsa(key, peers)),
];
