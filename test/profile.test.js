/** The profiler's counts are exact, its time lands where the work is, and it changes no result. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile } from "../dist/index.js";
import { launchOf, profile } from "../dist/tools/index.js";
import { glasscl, scratchFolder } from "./support/command.js";

/** A comment gives its line's executions over the 96 work-items, in groups of 32. */
const COUNTED = `int triple(int v) {
  return 3 * v; // 48
}
kernel void counted(global int* x, local int* tile) {
  int id = get_global_id(0), sum = 0; // 96
  for (int i = 0; i < id % 4; i++) { // 216
    if (i == 2) // 144
      break; // 24
    sum += i; // 120
  }
  if (id % 2)
    sum += triple(id); // 48
  else if (id > 1000) // 48
    sum = sin((float)id); // 0
  tile[get_local_id(0)] = sum; // 96
  for (int step = 1; step < 8; step *= 2) { // 384
    barrier(CLK_LOCAL_MEM_FENCE); // 288
    sum += tile[get_local_id(0) ^ step]; // 288
  }
  if (get_local_id(0) > 0) // 96
    return; // 93
  x[get_group_id(0)] += sum; // 3
}`;

const EXPECTED = COUNTED.split("\n").flatMap((text, index) => {
  const executions = /\/\/ (\d+)$/.exec(text)?.[1];
  return executions ? [[index + 1, Number(executions)]] : [];
});

async function openCounted(options) {
  const x = Int32Array.of(1, 2, 3);
  const program = await compile(COUNTED, options);
  return { x, launch: launchOf(program, "counted", { global: [96], local: [32] }, { x, tile: { length: 32 } }) };
}

const BRIEF = { seconds: 0.001 };

for (const options of [{ tier: "scalar" }, { tier: "quick" }, { tier: "tuned" }, { tier: "quick", cpu: "x86-64" }]) {
  test(`counts are exact and results unchanged with ${JSON.stringify(options)}`, async () => {
    const [plain, profiled] = [await openCounted(options), await openCounted(options)];
    await plain.launch.run();
    const { lines, blocks, block } = await profile(profiled.launch, BRIEF);
    const at = (wanted) => lines.find(({ line }) => line === wanted);
    assert.deepEqual(
      EXPECTED.map(([line]) => [line, at(line).executions]),
      EXPECTED,
    );
    assert.equal(blocks.find(({ name }) => name === "for.inc").executions, 120);
    assert.deepEqual([at(5).laneUse, at(12).laneUse, at(14).laneUse], [1, block.lanes > 1 ? 0.5 : 1, undefined]);
    assert.deepEqual(profiled.x, plain.x);
  });
}

test("counts are exact where rows run together, and at the edge", async () => {
  const source = `kernel void k(global int* x, int w) {
    int i = get_global_id(0), j = get_global_id(1);
    if (i > 0 && j % 3 == 0)
      x[j * w + i] = 1;
  }`;
  const program = await compile(source, { tier: "tuned", block: "4x2x2", cpu: "x86-64" });
  const { lines, block } = await profile(
    launchOf(program, "k", { global: [37, 9] }, { x: new Int32Array(333), w: 37 }),
    BRIEF,
  );
  assert.equal(block.rows, 2);
  assert.deepEqual(
    lines.slice(1, 4).map(({ executions }) => executions),
    [333, 333, 108],
  );
});

test("two loops that cost 3 to 1 get three quarters and one quarter of the time", async () => {
  const source = `kernel void loops(global float* x, int n) {
    float a = x[get_global_id(0)];
    for (int i = 0; i < 3 * n; i++) a = sqrt(a + 1.5f);
    for (int i = 0; i < n; i++) a = sqrt(a + 2.5f);
    x[get_global_id(0)] = a;
  }`;
  const program = await compile(source, { tier: "tuned" });
  const launch = launchOf(program, "loops", { global: [1024] }, { x: new Float32Array(1024), n: 1000 });
  // Shares are of samples, so a busy machine only makes this take longer.
  let result;
  for (let seconds = 0.5; !(result?.samples > 10_000); seconds *= 2) result = await profile(launch, { seconds });
  const [long, short] = [3, 4].map((wanted) => result.lines.find(({ line }) => line === wanted).share);
  assert.ok(Math.abs(long / short / 3 - 1) < 0.1 && long + short > 0.95, `${long} and ${short}`);
});

test("a load that is hoisted out of a loop keeps its line", async () => {
  const source = `kernel void k(global const float* restrict x, global float* restrict y, int n) {
    float a = 0;
    for (int i = 0; i < n; i++)
      a = a * 0.5f + x[get_global_id(0)] * i;
    y[get_global_id(0)] = a;
  }`;
  const args = { x: new Float32Array(4096), y: new Float32Array(4096), n: 1000 };
  const launch = launchOf(await compile(source, { tier: "tuned" }), "k", { global: [4096] }, args);
  const loads = (await profile(launch, BRIEF)).instructions.filter(({ text }) =>
    /^v?movups +\w+, \w+ ptr \[(?!rip|rsp)/.test(text),
  );
  assert.deepEqual([...new Set(loads.map(({ location, isBorrowed }) => !isBorrowed && location.line))], [4]);
});

test("the time and the counts of enqueued kernels go to their own lines", async () => {
  const source = `kernel void parent(global float* x) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1024), ^{
      for (int i = 0; i < 4000; i++) x[get_global_id(0)] = sqrt(x[get_global_id(0)] + 1.5f);
    });
  }`;
  const program = await compile(source, { options: "-cl-std=CL2.0", tier: "quick" });
  const { lines } = await profile(launchOf(program, "parent", { global: [1] }, { x: new Float32Array(1024) }));
  const { executions, share } = lines.find(({ line }) => line === 3);
  assert.ok(executions === 1024 * 4001 && share > 0.5, `${executions} executions, ${share} of the time`);
});

for (const spanLimit of [100_000, 10]) {
  test(`every executed block has ordered timestamps, with room for ${spanLimit}`, async () => {
    const { launch } = await openCounted({ tier: "quick" });
    const { blocks, timestamps } = await profile(launch, { ...BRIEF, timestamps: true, spanLimit });
    const { spans, isComplete } = timestamps;
    assert.equal(isComplete, spanLimit > 10);
    const ends = new Map();
    for (const { thread, start, end } of spans) {
      assert.ok((ends.get(thread) ?? 0) <= start && start <= end);
      ends.set(thread, end);
    }
    for (const { id, name, executions } of blocks) {
      const lanes = spans.reduce((total, span) => total + (span.block === id ? span.activeLanes : 0), 0);
      assert.equal(lanes > 0, executions > 0, name);
      // A call or a barrier cuts a block into several spans.
      if (isComplete && executions > 0) assert.equal(lanes % executions, 0, name);
    }
    if (isComplete) assert.ok(spans.some(({ item }) => item.join() === "64,0,0"));
    else assert.ok(spans.length <= spanLimit + 5 * blocks.length);
  });
}

test("the command shows the hottest line first, follows a header, prints once and writes a trace", () => {
  const cwd = scratchFolder({
    "a dir/slow é.h": "float slow(float a) {\n  for (int i = 0; i < 500; i++) a = sqrt(a + 1.5f);\n  return a;\n}",
    "a dir/k.cl": `#include "slow é.h"\nkernel void k(global float* x) {\n  x[get_global_id(0)] = slow(x[get_global_id(0)]);
      if (get_global_id(0) == 0) printf("once\\n");\n}`,
  });
  const words = ["profile", "./a dir/k.cl", "--global", "1024", "-a", "x.length=1024", "--tier", "quick"];
  const { stdout, stderr } = glasscl([...words, "--trace", "trace.json"], { cwd });
  assert.match(stdout, /lanes +line\n *(9\d|100)\.\d% .* 513,024 +100% +slow é\.h:2 +for \(int i = 0;/);
  assert.equal(stderr, "once\n");
  const { traceEvents } = JSON.parse(readFileSync(join(cwd, "trace.json"), "utf8"));
  assert.ok(
    traceEvents.some(({ ph, name, ts, dur }) => ph === "X" && name === "for.body (line 2)" && ts > 0 && dur >= 0),
  );

  const { lines } = JSON.parse(glasscl([...words, "--json"], { cwd }).stdout);
  assert.equal(lines.find(({ file, line }) => file === "a dir/k.cl" && line === 3).executions, 1024);
  assert.ok(Math.abs(lines.reduce((total, { share }) => total + share, 0) - 1) < 1e-9);
});
