// node compiling.js
//
// Prints how often two calls try to compile a module.

import { modPow } from "powm";

let count = 0;
WebAssembly.Module = class extends WebAssembly.Module {
  constructor(bytes) {
    count++;
    super(bytes);
  }
};

modPow(2n, 3n, 5n);
modPow(2n, 3n, 7n);
process.stdout.write(String(count));
