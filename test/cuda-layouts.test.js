/** Tuned code on the cuda device gives the CPU's results, however it lays work-items over threads. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync, keepOnDevice } from "../dist/index.js";
import { saveCase } from "../dist/tools/fuzz/campaign.js";
import { generate } from "../dist/tools/fuzz/generator/generate.js";
import { findDifference } from "../dist/tools/reduce/results.js";
import { openLaunch } from "../dist/tools/subject/open.js";
import { Scalars } from "../dist/tools/subject/scalars.js";
import { ON_A_GPU } from "./cuda/driver.js";
import { scratchFolder } from "./support/command.js";
import { sequence } from "./support/tiers.js";

const programOf = (body) =>
  compileSync(
    `typedef struct { int bias, table[3]; } Settings;
    kernel void k(global int* in, global int* out, Settings settings${/room/.test(body) ? ", local int* room" : ""}) {
      int x = get_global_id(0), y = get_global_id(1), i = get_global_linear_id(), lane = ${/lane/.test(body) ? "get_local_id(0)" : 0};
      ${body}
    }`,
    { device: "cuda", options: "-cl-std=CL3.0", timeout: 60 },
  );

function launch(program, range, options, input = Int32Array.from(sequence(256, (i) => (i * 37) % 101))) {
  const kernel = program.kernel("k", options);
  const args = { in: input, out: new Int32Array(256), settings: { bias: 5, table: [1, 2, 3] } };
  if (kernel.signature.parameters.length > 3) args.room = { length: 8 };
  return { report: kernel.runSync(range, args), out: args.out };
}

const FLAT = { range: { global: [32], local: [8] }, block: "32x4x1" };
const SQUARE = { range: { global: [7, 5], offset: [2, 1] }, block: "32x2x2" };
const BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);";

/** `copies` is how many work-items each thread should be given. */
const KERNELS = {
  "a loop that all share, in a range that no tile divides": {
    ...SQUARE,
    body: "for (int k = 0; k < 40; k++) out[i] += in[y * 9 + k] * in[k * 3 + x];",
  },
  "guards, and a loop of each one's own length": {
    ...SQUARE,
    body: "if (x == 3) return; int n = in[i]; if (n > 90) return; while (n % 7) n += in[n % 64] | 1; out[i] = n;",
  },
  "branches inside a shared loop": {
    ...FLAT,
    body: `int sum = 0; for (int k = 0; k < in[1]; k++) {
      switch (in[x + k] % 5) { case 0: continue; case 1: sum ^= in[k]; break; default: out[x] += k; }
      sum += 3;
    } out[x + 32] = sum;`,
  },
  "private arrays, and a struct that is written": {
    ...FLAT,
    body: `int own[9] = {0}; own[in[x] % 9] = x; settings.table[x % 3] += x;
      out[x] = own[in[x + 1] % 9] + settings.table[in[x] % 3] + settings.bias;`,
  },
  "atomics whose results go unused": { ...FLAT, body: "atomic_add(out, 2); atomic_max(out + 1 + x % 3, in[x]);" },
  "groups with local memory and barriers": {
    ...FLAT,
    body: `local int total; if (lane == 0) total = 0; room[lane] = in[x]; ${BARRIER}
      for (int step = 4; step > 0; step /= 2) { if (lane < step) room[lane] += room[lane + step]; ${BARRIER} }
      atomic_add(&total, room[lane]); ${BARRIER} out[x] = total + get_group_id(0) + work_group_scan_inclusive_add(x);`,
  },
  "a barrier that only some groups reach": {
    ...FLAT,
    body: `if (in[get_group_id(0)] > 50) return; room[lane] = x; ${BARRIER} out[x] = room[7 - lane];`,
    copies: 1,
  },
  "a smaller last group": { ...FLAT, range: { global: [30], local: [8] }, body: "out[x] = in[lane];", copies: 1 },
  "a fence between groups": { ...FLAT, body: "out[x] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE);", copies: 1 },
  "a read that could be a wait for another group": {
    ...FLAT,
    body: "out[x] = atomic_load((global atomic_int*)in + x);",
    copies: 1,
  },
};

for (const [name, { body, range, block, copies = 4 }] of Object.entries(KERNELS)) {
  test(name, () => {
    const program = programOf(body);
    const { report, out } = launch(program, range, { tier: "tuned", block });
    assert.deepEqual(out, launch(program, range, { device: "cpu", tier: "scalar" }).out);
    assert.equal(report.block.vectors * report.block.rows, copies);
  });
}

test("blocks are whole warps whatever the groups, unless the kernel can tell", () => {
  const unitOf = (body) =>
    launch(programOf(body), { global: [64], local: [1] }, { tier: "tuned" }).report.artifact.unit;
  const inGroup =
    "atomic_fetch_add_explicit((global atomic_int*)out + x, 1, memory_order_relaxed, memory_scope_work_group);";
  assert.deepEqual(["out[x] = 1;", "out[x] = lane;", inGroup].map(unitOf), [[32, 1, 1], "group", "group"]);
});

test("wide loads are used only while buffers are aligned for them", () => {
  const program = programOf("out[x] = in[x] + 1;");
  const all = Int32Array.from(sequence(40, (i) => i));
  const resident = keepOnDevice(all);
  for (const first of [4, 1]) {
    const { report, out } = launch(program, FLAT.range, { tier: "tuned", block: FLAT.block }, all.subarray(first));
    assert.equal(/ld\.global\.nc\.v4/.test(Buffer.from(report.object)), first === 4);
    assert.equal(out[31], first + 32);
  }
  resident.release();
});

test("generated kernels give the bits of the CPU's scalar code", ON_A_GPU, async () => {
  const folder = scratchFolder();
  for (let seed = 1; seed <= 20; seed++) {
    const opened = await openLaunch(saveCase(folder, "k", generate(seed, true)), {}, { tier: "scalar", timeout: 60 });
    const { range } = opened.subject;
    const run = async (options) => {
      const { local } = await opened.run(undefined, opened.program.kernel(undefined, options));
      if (opened.kernel.signature.observesGroups) range.local ??= local.slice(0, range.global.length);
      return new Map(
        opened.buffers.map(({ name, contents }) => [name, new Scalars(contents.element, contents.bytes.slice())]),
      );
    };
    const expected = await run({});
    for (const options of [{ tier: "quick" }, { tier: "tuned", block: range.global.length > 1 ? "32x2x2" : "32x4x1" }])
      assert.equal(findDifference(await run({ device: "cuda", ...options }), expected), undefined, `seed ${seed}`);
  }
});
