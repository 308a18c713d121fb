/** Every math built-in is within its ULP limit and right on special values, with and without FMA, at every width. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { prepareSamples } from "./accuracy/sample.js";

/** The CPUs whose arithmetic differs: this one, one with FMA and 11-bit estimates, and one with no FMA. */
const VARIANTS = [
  { cpu: undefined, tiers: ["scalar", "quick"] },
  { cpu: "x86-64-v3", tiers: ["quick"] },
  { cpu: "x86-64-v2", tiers: ["quick"] },
];

const show = (x) => (Object.is(x, -0) ? "-0" : String(x));

for (const typeName of ["float", "double"]) {
  test(`${typeName} math`, async (t) => {
    const run = await prepareSamples(typeName, 600);
    for (const { cpu, tiers } of VARIANTS) {
      let scalar;
      for (const tier of tiers) {
        await t.test(`${cpu ?? "this CPU"}, ${tier}`, async () => {
          const { report, functions } = await run({ cpu, tier });
          const faults = functions
            .filter(({ row, error }) => !(error <= row.limit))
            .map(
              (f) => `${f.row.name}(${f.input.map(show)}) = ${show(f.result)}, not ${show(f.expected)}: ${f.error} ULP`,
            );
          assert.deepEqual(faults, []);
          if (tier === "scalar") scalar = functions;
          else assert.ok(report.block.lanes > 1, JSON.stringify(report.remarks));
          // Scalar code has one lane, so the same bits show that no lane depends on its neighbours.
          const differing = scalar?.filter(({ results }, f) =>
            results.some((x, i) => !Object.is(x, functions[f].results[i])),
          );
          assert.deepEqual(differing?.map(({ row }) => row.name) ?? [], []);
        });
      }
    }
  });
}
