// The packed package, which js/test has installed in POWM_PROJECT.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const project = process.env.POWM_PROJECT;

const embedded = await import(join(project, "node_modules/powm/dist/binary.js"));
export const binary = Buffer.from(embedded.default, "base64");
export const { withoutRelaxedSimd } = embedded;

/** Runs this Node.js in the project, and returns what it prints. */
export const node = (...args) =>
  execFileSync(process.execPath, args, { cwd: project, encoding: "utf8", stdio: "pipe" });
