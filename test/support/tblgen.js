/** Where TableGen is, and how the tests ask glasscl about it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { surveyToolchain } from "../../dist/support/toolchain.js";
import { glasscl, ROOT } from "./command.js";

export const PREFIX = surveyToolchain().prefix;
export const INCLUDE = join(PREFIX, "include");
export const MLIR_TBLGEN = join(PREFIX, "bin/mlir-tblgen");
export const FIXTURES = join(ROOT, "test/tblgen");

/** Gives what `glasscl tblgen` prints. */
export function tblgen(words, options) {
  const { status, stdout, stderr } = glasscl(["tblgen", ...words], options);
  assert.equal(status, 0, stderr);
  return stdout;
}

export const trace = (words, options) => JSON.parse(tblgen([...words, "--json"], options));
