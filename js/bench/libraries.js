// The libraries, as peers for race.js. Numbers come and go as BigInt, as they do for powm.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import BN from "bn.js";

// SJCL's own bundle leaves out its big numbers.
const require = createRequire(import.meta.url);
const sources = ["sjcl", "bitArray", "codecHex", "bn"].map((name) =>
  readFileSync(require.resolve(`sjcl/core/${name}.js`)),
);
const sjcl = new Function(`${sources.join("\n")}; return sjcl`)();

/** In the order of {@link libraries}. */
export const versions = ["bn.js", "sjcl"].map((name) => `${name} ${require(`${name}/package.json`).version}`);

export const libraries = {
  "bn.js"(exponent, modulus) {
    const from = (number) => new BN(number.toString(16), 16);
    const [e, context] = [from(exponent), BN.red(from(modulus))];
    return (base) => BigInt(`0x${from(base).toRed(context).redPow(e).fromRed().toString(16)}`);
  },
  SJCL(exponent, modulus) {
    const from = (number) => new sjcl.bn(number.toString(16));
    const [e, n] = [from(exponent), from(modulus)];
    return (base) => BigInt(from(base).powermod(e, n).toString());
  },
};
