/** Declares a test that runs at each tier. */
import { test } from "node:test";
import { compileSync } from "../../dist/index.js";
import { TIERS } from "../../dist/support/options.js";

/** `check` is given a fresh program, whose `printed` gathers what it prints. */
export function testAtEachTier(name, source, check, options = {}) {
  for (const tier of TIERS) {
    test(`${name} at the ${tier} tier`, () => {
      const program = compileSync(source, { options: "-cl-std=CL3.0", timeout: 30, ...options, tier });
      program.printed = "";
      program.print = (output) => {
        program.printed += output;
      };
      return check(program, tier);
    });
  }
}

export const sequence = (length, valueAt = (index) => index) => Array.from({ length }, (_, index) => valueAt(index));
