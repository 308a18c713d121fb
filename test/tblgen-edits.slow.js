/** `npm run test:tblgen`: 200 sampled edits in five dialects, of which SEED picks another sample, and slow cases. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { sum } from "../dist/support/statistics.js";
import { INCLUDE, trace } from "./support/tblgen.js";
import { blameBy, describeVerdict, judge, passes, sampleEdits } from "./support/tblgen-edits.js";

const EDITS = 200;

/** A file with too few edits that change its output leaves the rest of its share to the last. */
const STUDIES = [
  ["Arith/IR/ArithBase.td", 25, "-gen-enum-defs"],
  ["Arith/IR/ArithOpsInterfaces.td", 15, "-gen-op-interface-decls"],
  ["EmitC/IR/EmitCTypes.td", 25, "-gen-typedef-defs"],
  ["EmitC/IR/EmitCAttributes.td", 5, "-gen-attrdef-defs"],
  ["EmitC/IR/EmitCAttributes.td", 10, "-gen-attrdef-decls"],
  ["Bufferization/IR/BufferizationEnums.td", 5, "-gen-enum-decls"],
  ["Bufferization/IR/BufferizableOpInterface.td", 10, "-gen-op-interface-defs"],
  ["Bufferization/IR/BufferizationOps.td", 25, "-gen-op-decls"],
  ["ControlFlow/IR/ControlFlowOps.td", 35, "-gen-op-defs"],
  ["SCF/IR/SCFOps.td", EDITS, "-gen-op-defs"],
];

const studies = [];

for (const [file, share, backEnd] of STUDIES) {
  test(`${file} ${backEnd}`, async (context) => {
    // The study blocks, so the result of the one before is printed first.
    await setTimeout(50);
    const count = Math.min(share, EDITS - sum(studies.map(({ edits }) => edits.length)));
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
  assert.deepEqual([studies.length, sum(verdicts.map(({ edits }) => edits))], [STUDIES.length, EDITS]);
  assert.ok(passes(verdicts));
});

test("blaming everything for every line fails", () => {
  assert.ok(!passes(studies.map(({ edits }) => judge(edits, () => true))));
});

test("a line from a record that the generator cannot run without is not taken for fixed text", () => {
  const words = ["-gen-intrinsic-enums", "-I", INCLUDE, `${INCLUDE}/llvm/IR/Intrinsics.td`, "--why", "AK_Any ="];
  const { records, causes } = trace(words, { timeout: 3_600_000 });
  assert.deepEqual([records[0].name, causes[0].field, causes[0].evidence], ["ArgKind", "Any", "confirmed"]);
});
