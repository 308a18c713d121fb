/** Input past each limit is refused, with the limit and the place, and input at the limit works. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { allocate, compileSync, InputError, KernelError } from "../dist/index.js";
import { parsePrintfFormat } from "../dist/opencl/printf-format.js";
import { printRecords } from "../dist/runtime/printf.js";
import { formatBytes, LIMITS } from "../dist/support/limits.js";
import { formatInteger } from "../dist/support/terminal.js";
import { splitPipeline } from "../dist/tools/opt/pipeline-text.js";
import { openLaunch } from "../dist/tools/subject/open.js";
import { ROOT, scratchFolder } from "./support/command.js";

const lines = (count, make) => Array.from({ length: count }, (_, index) => `${make(index)}\n`).join("");
const kernelOf = (body, before = "") => `${before}kernel void k(global int* x) { ${body} }`;
const brackets = (depth) => kernelOf(`*x = ${"(".repeat(depth)}7${")".repeat(depth)};`);
const calls = (depth, body) =>
  kernelOf(
    `f${depth}(x);`,
    `void f0(global int* x) { *x = 7; }\n${lines(depth, (at) => `void f${at + 1}(global int* x) { ${body(at)} }`)}`,
  );
const structs = (depth, names) =>
  `typedef int S0;\n${lines(depth, (at) => `typedef struct { S${at} ${names}; } S${at + 1};`)}kernel void k(global S${depth}* x) {}`;
const array = (space, bytes) => `${space} char a[${bytes}]; a[*x] = 7; barrier(CLK_LOCAL_MEM_FENCE); *x = a[x[1]];`;

function launch(source, range = { global: [1] }, options = {}) {
  const x = new Int32Array(2);
  compileSync(source, options).kernel().runSync(range, { x });
  return x[0];
}

const folder = scratchFolder({ "k.cl": kernelOf(""), huge: "", "element.cl": structs(1, "a[5000000]") });
truncateSync(join(folder, "huge"), 2 ** 31);
const open = (name, arg) => openLaunch(join(folder, name), { global: [1], arg: [arg] });

/** For each limit, what goes past it and what must be said. A string is a source to launch. */
const REFUSALS = [
  ["textBytes", " ".repeat(LIMITS.textBytes + 1), /kernel\.cl has 67,108,865 bytes of source, and the limit is 64 MiB/],
  ["textBytes", () => open("huge", "x=[1]"), /huge: it is larger than 64 MiB/],
  ["optionBytes", () => compileSync("", { options: "-w ".repeat(1e5) }), /300,000 bytes of build options/],
  ["dataBytes", () => open("k.cl", `x=${join(folder, "huge")}`), /huge: it is larger than 2048 MiB/],
  ["bufferBytes", () => allocate(2 ** 32 + 1), /in one buffer, and the limit is 4 GiB/],
  ["elementScalars", () => open("element.cl", "x.length=1"), /one element has 5,000,000 scalars/],
  ["bracketDepth", brackets(5000), /kernel\.cl:1:\d+: .* nesting level exceeded maximum of 2048/],
  ["parserStackBytes", kernelOf(`*x = ${"~".repeat(1e6)}1;`), /kernel\.cl:1:\d+: error: the code is nested too deeply/],
  ["callDepth", calls(1100, (at) => `f${at}(x);`), /kernel\.cl:\d+:\d+: error: calls are nested more than 1024 deep/],
  ["nesting", structs(65, "a"), /the parameter 'x' is nested more than 64 deep/],
  ["nesting", () => splitPipeline("function(".repeat(65)), /nested more than 64 deep/],
  ["typeMembers", structs(28, "a, b"), /the parameter 'x' has more than 65536 members/],
  [
    "instructions",
    calls(40, (at) => `f${at}(x); f${at}(x);`),
    /'k' has [\d,]+ instructions once its calls are inlined/,
  ],
  ["argumentBytes", "typedef struct { int a[1 << 28]; } S; kernel void k(S s) {}", /'k' has 1 GiB of arguments/],
  ["variableBytes", kernelOf("*x = a[*x];", "constant int a[1L << 34] = {0};"), /'a', the program has 64 GiB/],
  ["privateBytes", kernelOf(array("private", 2 ** 40)), /kernel\.cl:1:1: error: .* private memory for each work-item/],
  ["alignmentBytes", kernelOf("local int a __attribute__((aligned(8192))); *x = a;"), /8,192 bytes of alignment/],
  ["localBytes", kernelOf(array("local", 2 ** 30)), /needs 1 GiB of local memory, and the limit is 64 MiB/],
  [
    "groupPrivateBytes",
    () => launch(kernelOf(array("private", 2 ** 24)), { global: [1024], local: [1024] }),
    /a group of \[1024, 1, 1\] needs .* and the limit is 4 GiB/,
  ],
  ["groupItems", () => launch(kernelOf(""), { global: [8193], local: [8193] }), /the limit is 8192/],
  ["launchItems", () => launch(kernelOf(""), { global: [2 ** 27, 2 ** 26] }), /more than 2\^53 work-items/],
  ["printfField", kernelOf('printf("%65537d", 1);'), /a width or a precision above 65536/],
];

for (const [limit, input, message] of REFUSALS) {
  test(`${limit}: ${message.source}`, async () => {
    const attempt = async () => (typeof input === "string" ? launch(input) : input());
    await assert.rejects(attempt, (error) => error instanceof InputError && !assert.match(error.message, message));
  });
}

test("what is just within the limits works", () => {
  const sources = [
    brackets(LIMITS.bracketDepth - 1),
    kernelOf(array("private", LIMITS.privateBytes - 100)),
    kernelOf(array("local", LIMITS.localBytes)),
    kernelOf("*x = 7;", '#include "/dev/zero"\n'),
  ];
  for (const source of sources) assert.equal(launch(source), 7);
  assert.equal(compileSync(structs(LIMITS.nesting, "a")).kernels.length, 1);
  assert.equal(allocate(LIMITS.bufferBytes).byteLength, 2 ** 32);
});

test("a launch's text stops at its limit", () => {
  const records = Buffer.alloc(24 * 20_000);
  for (let start = 0; start < records.length; start += 24) records.set([24, 0, 0, 0, 0, 0, 0, 0, 1], start);
  let bytes = 0;
  const left = printRecords([parsePrintfFormat("%65536c")], records, ({ length }) => (bytes += length));
  assert.deepEqual([bytes, left], [LIMITS.printedBytes, 20_000 - 2 ** 14]);
});

test("children that multiply without end are stopped", () => {
  const body = "for (int i = 0; i < 8; i++) enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ k(x); });";
  assert.throws(
    () => launch(kernelOf(body), undefined, { options: "-cl-std=CL2.0" }),
    (error) => error instanceof KernelError && /commands and events in hand/.test(error.message),
  );
});

const DOUBLING = `#define M0 1\n${lines(40, (at) => `#define M${at + 1} (M${at} + M${at})`)}`;
execFileSync("mkfifo", [join(folder, "pipe.h")]);

const RUNAWAYS = [
  [
    "macros that double",
    kernelOf("*x = M40;", DOUBLING),
    { compilerTimeout: 0.5 },
    /more than 0.5 s; .* compilerTimeout/,
  ],
  ["a header that never comes", '#include "pipe.h"', { compilerTimeout: 0.1, directory: folder }, /compilerTimeout/],
  ["a huge table", kernelOf("*x = a[*x];", "constant int a[1 << 27] = {1};"), { compilerMemory: 2 ** 28 }, /256 MiB/],
  [
    "calls that double",
    calls(22, (at) => `f${at}(x); f${at}(x);`),
    { compilerMemory: 2 ** 28 },
    /more than 256 MiB; .* compilerMemory/,
  ],
];

for (const [what, source, options, message] of RUNAWAYS) {
  test(`the compiler gives up on ${what}`, () => {
    assert.throws(() => launch(source, undefined, options), { name: "CompileError", message });
    assert.equal(launch(kernelOf("*x = 7;"), undefined, { cacheSize: 0 }), 7);
  });
}

test("the manual gives every limit as it is", () => {
  const rows = readFileSync(join(ROOT, "docs/limits.md"), "utf8").split("\n");
  const spelt = { dataBytes: "2 GiB", launchItems: "2^53" };
  for (const [name, most] of Object.entries(LIMITS)) {
    const text = spelt[name] ?? (name.endsWith("Bytes") ? formatBytes : formatInteger)(most);
    assert.ok(
      rows.some((row) => row.includes(`\`${name}\``) && row.includes(` ${text} `)),
      `${name} is ${text}`,
    );
  }
});
