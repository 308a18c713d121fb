import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { parsePrintfFormat } from "../dist/opencl/printf-format.js";
import { printRecords } from "../dist/runtime/printf.js";
import { glasscl, scratchFolder } from "./support/command.js";
import { sequence, testAtEachTier } from "./support/tiers.js";

const CALLS = [
  [`"%d %i %u %x %X %o", -1, 2, -1, 255, 255, 8`, "-1 2 4294967295 ff FF 10"],
  [`"%hhd %hhu %hd %hu", 200, -1, 40000, -1`, "-56 255 -25536 65535"],
  [`"%ld %lu %lx", LONG_MIN, ULONG_MAX, 1UL << 40`, "-9223372036854775808 18446744073709551615 10000000000"],
  [`"[%5d|%-5d|%05d|%+d|% d|%.3d|%#x|%#o]", 1, 2, -3, 4, 5, 6, 7, 8`, "[    1|2    |-0003|+4| 5|006|0x7|010]"],
  [
    `"%f %.0f %.0f %8.2f %e %G", 1.5f, 0.5, 2.5, -3.14159, 12345.678, 1e-10`,
    "1.500000 0 2    -3.14 1.234568e+04 1E-10",
  ],
  [`"%a %.1A %g %f %F %f", 1.5, 0.1, 100000.0, -NAN, INFINITY, -0.0`, "0x1.8p+0 0X1.AP-4 100000 nan INF -0.000000"],
  [`"%2.2v4hlf", (float4)(1, 2, 3, 4)`, "1.00,2.00,3.00,4.00"],
  [`"%#v4hhx %v2hd %v3hld", (uchar4)(0xfa, 0xfb, 0, 1), (short2)(-1, 2), (int3)(7)`, "0xfa,0xfb,0,0x1 -1,2 7,7,7"],
  [`"%v2lu %v2lg %v2hg", (ulong2)(1, -1), (double2)(0.5), (half2)(0.25h, 2)`, "1,18446744073709551615 0.5,0.5 0.25,2"],
  [`"[%s|%5s|%-5s|%.2s|%s|%c%3c]", "a", "b", "c", "def", "", 'g', 'h'`, "[a|    b|c    |de||g  h]"],
  [`"%s %s", get_global_id(0) ? "other" : "first", "größe"`, "first größe"],
  [`"100%% über %p", (global void*)16`, "100% über 0x10"],
  [`"%d", get_global_size(0)`, "1"],
  [`named, 5`, "five 5"],
  [`""`, ""],
];

testAtEachTier(
  "conversions",
  `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
  kernel void k() { constant char* named = "five %d"; ${CALLS.map(([call]) => `printf(${call}); printf("\\n");`).join("\n")} }`,
  (program) => {
    program.kernel().runSync({ global: [1] });
    assert.deepEqual(program.printed.split("\n"), [...CALLS.map(([, text]) => text), ""]);
  },
  { options: "-w" },
);

const DIVERGENT = `kernel void k(global int* status) {
  int i = get_global_id(0);
  for (int turn = 0; turn < i % 3; turn++) status[i] = printf("%d.%d %s;", i, turn, i & 1 ? "odd" : "even");
}`;
const printedBy = (i) => sequence(i % 3, (turn) => `${i}.${turn} ${i & 1 ? "odd" : "even"};`).join("");

testAtEachTier("output comes whole and by work-item, from vectorised code", DIVERGENT, async (program, tier) => {
  const status = new Int32Array(5003).fill(7);
  const { block } = await program.kernel().run({ global: [status.length] }, { status });
  assert.equal(program.printed, sequence(status.length, printedBy).join(""));
  assert.deepEqual(
    [...status],
    sequence(status.length, (i) => (i % 3 ? 0 : 7)),
  );
  assert.equal(block.lanes > 1, tier !== "scalar");
});

test("calls that find no room return -1, and are counted in a warning", async () => {
  const source = 'kernel void k(global int* status) { status[get_global_id(0)] = printf("%d", 1); }';
  const program = compileSync(source, { printfBuffer: 24 * 10 + 8 });
  const [status, outputs, warning] = [new Int32Array(100), [], once(process, "warning")];
  program.print = (output) => outputs.push(String(output));
  program.kernel().runSync({ global: [100] }, { status });
  assert.deepEqual([outputs.join(""), status.filter((value) => value === -1).length], ["1".repeat(10), 90]);
  assert.match((await warning)[0].message, /^90 calls to printf in k .*--printf-buffer/);
});

testAtEachTier(
  "what was printed before a fault comes out",
  'kernel void k(volatile global int* p) { printf("before\\n"); *p = 1; }',
  (program) => {
    assert.throws(() => program.kernel().runSync({ global: [1] }, { p: null }), { name: "KernelError" });
    assert.equal(program.printed, "before\n");
  },
);

for (const [call, message] of [
  [`"%d %d", 1`, /no argument for "%d"/],
  [`"%f", 1`, /"%f" takes a float, but is given an integer/],
  [`"%v4hld", (int2)1`, /takes a vector of 4 integers, but is given a vector of 2 integers/],
  [`"%s", 1`, /"%s" takes a string/],
  [`"%n", 0`, /"%n" is not a conversion/],
  [`"%*d", 1, 2`, /"%\*d" is not a conversion/],
  [`"50%"`, /"%" is not a conversion/],
  [`"%99999999d", 1`, /width or a precision above/],
  ["format", /format must be a literal/],
]) {
  test(`printf(${call}) does not compile`, () => {
    const source = `kernel void k(constant char* format) {\n  printf(${call});\n}`;
    assert.throws(() => compileSync(source), { name: "CompileError", message });
    assert.throws(() => compileSync(source), { message: /^kernel\.cl:2:3: error/ });
  });
}

test("glasscl run prints once, and keeps JSON clean", () => {
  const cwd = scratchFolder({ "k.cl": 'kernel void k() { printf("item %d\\n", (int)get_global_id(0)); }' });
  assert.match(glasscl(["run", "k.cl", "--global", "2", "--hot"], { cwd }).stdout, /^item 0\nitem 1\nk: /);
  const { stdout, stderr } = glasscl(["run", "k.cl", "--global", "2", "--json"], { cwd });
  assert.deepEqual([JSON.parse(stdout).kernel, stderr], ["k", "item 0\nitem 1\n"]);
});

test("records that a stopped launch left unfinished are left out", () => {
  const [whole, noItem, noSize] = [
    [24n, 1n, 7n],
    [24n, 0n, 0n],
    [0n, 1n, 2n ** 40n + 24n],
  ];
  const records = Buffer.from(BigUint64Array.of(...noItem, ...whole, ...noSize, ...whole, 24n).buffer);
  let text = "";
  printRecords([parsePrintfFormat("%d;")], records, (output) => (text += output));
  assert.equal(text, "7;7;");
});
