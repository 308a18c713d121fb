/** `npm run test:tblgen`: 200 sampled edits in five dialects. SEED picks another sample. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { sum } from "../dist/support/statistics.js";
import { blameBy, describeVerdict, judge, passes, sampleEdits } from "./support/tblgen-edits.js";

/** Forty edits in each dialect. */
const STUDIES = [
  ["Arith/IR/ArithOps.td", 22, "-gen-op-defs"],
  ["Arith/IR/ArithBase.td", 12, "-gen-enum-defs"],
  ["Arith/IR/ArithOpsInterfaces.td", 6, "-gen-op-interface-decls"],
  ["Async/IR/AsyncOps.td", 30, "-gen-op-defs"],
  ["Async/IR/AsyncTypes.td", 10, "-gen-typedef-decls"],
  ["Bufferization/IR/BufferizationOps.td", 25, "-gen-op-decls"],
  ["Bufferization/IR/BufferizationEnums.td", 5, "-gen-enum-decls"],
  ["Bufferization/IR/BufferizableOpInterface.td", 10, "-gen-op-interface-defs"],
  ["EmitC/IR/EmitCTypes.td", 25, "-gen-typedef-defs"],
  ["EmitC/IR/EmitCAttributes.td", 5, "-gen-attrdef-defs"],
  ["EmitC/IR/EmitCAttributes.td", 10, "-gen-attrdef-decls"],
  ["SCF/IR/SCFOps.td", 40, "-gen-op-decls"],
];

const studies = [];

for (const [file, count, backEnd] of STUDIES) {
  test(`${file} ${backEnd}`, async (context) => {
    // The study blocks, so the result of the one before is printed first.
    await setTimeout(50);
    const { map, edits } = sampleEdits(
      { file: `Dialect/${file}`, words: [backEnd], count },
      Number(process.env.SEED ?? 2027),
    );
    const verdict = judge(edits, blameBy(map));
    context.diagnostic(describeVerdict(verdict));
    studies.push({ edits, verdict });
  });
}

test("the lines that an edit changes are blamed on its line or its record, and not on others", (context) => {
  const verdicts = studies.map(({ verdict }) => verdict);
  const totals = ["edits", "explained", "pairs", "confused"].map((key) => [
    key,
    sum(verdicts.map((each) => each[key])),
  ]);
  context.diagnostic(describeVerdict({ ...Object.fromEntries(totals), misses: [] }));
  assert.equal(studies.length, STUDIES.length);
  assert.ok(passes(verdicts));
});

test("blaming everything for every line fails", () => {
  assert.ok(!passes(studies.map(({ edits }) => judge(edits, () => true))));
});
