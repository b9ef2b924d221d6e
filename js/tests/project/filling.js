// node filling.js PATTERN
//
// Overfills the cache of a new module, and prints the size of its memory in MiB. No finalizer runs
// meanwhile, so that is the same each time.

import { FixedBase, Modulus } from "powm";
import { cases } from "./cases.js";
import { memory } from "./memory.js";
import { twoTo } from "./reference.js";

const patterns = {
  discarded: cases["memory is bounded in a synchronous loop of new objects, and old ones still work"],

  /** One object in eight stays in use, and the later ones are too large for the gaps between those. */
  scattered() {
    const kept = [];
    const use = () => kept.forEach((modulus) => modulus.squareRepeatedly(1n, 0));
    for (const [bits, count] of [
      [512, 14_000],
      [2048, 4000],
      [8192, 1500],
    ]) {
      for (let i = 0; i < count; i++) {
        const modulus = new Modulus(twoTo(bits) - 1n);
        if (i % 8 === 0) kept.push(modulus);
        if (i % 1000 === 0) use();
      }
    }
    for (let i = 0; i < 150; i++) {
      new FixedBase(2n, twoTo(2048) - 1n, 512);
      if (i % 40 === 0) use();
    }
  },
};

patterns[process.argv[2]]();
process.stdout.write(String(memory.buffer.byteLength / 2 ** 20));
