// Gives the package the module that the first argument names, in place of its own.

import { readFileSync } from "node:fs";

export const instance = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(process.argv[2])));

WebAssembly.Instance = function () {
  return instance;
};
