/** A short run of the parsers' fuzzer. `npm run test:endurance` has the long one. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { fuzz, longInputs, PARSERS, tryInput } from "./support/parser-fuzz.js";

const INPUTS = 1000;

for (const [name, parser] of Object.entries(PARSERS)) {
  test(`${name}: each input gives a result or a diagnostic`, async () => {
    const taken = await fuzz(name, INPUTS);
    assert.ok(taken > INPUTS / 100 && taken < INPUTS, `${taken} were taken`);
    for (const text of longInputs(parser, 20_000, 2)) tryInput(parser, text);
  });
}
