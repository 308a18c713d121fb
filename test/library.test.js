// The library's surface: arguments, launch sizes, binaries, memory and the event loop.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { allocate, CompileError, compile, InputError, loadProgram, release } from "../dist/index.js";
import { addressOf } from "../dist/runtime/memory.js";
import { halfBits } from "../dist/runtime/values.js";
import { LIBRARY, runScript, useTemporaryCache } from "./support/library.js";

useTemporaryCache();

const SOURCE = `
kernel void saxpy(global const float* x, global float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}
typedef struct { char tag; float3 position; long ids[2]; union { int whole; float real; } either; } Body;
kernel void unpack(Body body, uchar4 bytes, ulong big, local int* spare, global long* out) {
  spare[0] = bytes.w;
  out[0] = body.tag; out[1] = body.position.z; out[2] = body.ids[1]; out[3] = body.either.whole;
  out[4] = spare[0]; out[5] = big;
}
kernel void sizes(global int* out) { for (int d = 0; d < 3; d++) out[d] = get_local_size(d); }
kernel void count(global int* out) { atomic_inc(&out[get_global_id(0) - get_global_offset(0) + get_global_size(0) * get_global_id(1)]); }
__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int* out) { *out = get_local_size(0); }
`;
const program = await compile(SOURCE, { file: "kernels.cl" });
const saxpy = program.kernel("saxpy");
const saxpyArguments = () => ({ x: Float32Array.of(1, 2, 3, 4), y: new Float32Array(4), a: 2, n: 4 });
const body = { tag: -3, position: [1, 2, 7], ids: [1, -(2n ** 62n)], either: { real: 1 } };
const unpackArguments = () => ({
  body,
  bytes: [1, 2, 3, 255],
  big: 2n ** 64n - 1n,
  spare: { length: 1 },
  out: new BigInt64Array(6),
});

test("typed arrays are used in place, views and all", async () => {
  const whole = new Float32Array(103).fill(1);
  const args = { x: Float32Array.from({ length: 100 }, (_, i) => i), y: whole.subarray(1, 101), a: 0.5, n: 100 };
  const report = await saxpy.run({ global: [100] }, args);
  saxpy.runSync({ global: [128], local: [64] }, args);
  assert.deepEqual([...whole], [1, ...Array.from({ length: 100 }, (_, i) => 1 + i), 1, 1]);
  assert.equal(report.tier, "quick");
});

test("structs, unions, vectors and 64-bit integers arrive whole", () => {
  const args = unpackArguments();
  program.kernel("unpack").runSync({ global: [1] }, args);
  assert.deepEqual([...args.out], [-3n, 7n, -(2n ** 62n), 0x3f800000n, 255n, -1n]);
});

const REFUSALS = [
  ["saxpy", { n: undefined }, /no argument for "n"/],
  ["saxpy", { a: undefined, alpha: 1 }, /no parameter "alpha", and there is no argument for "a"/],
  ["saxpy", { x: new Float64Array(4) }, /"x" must be a Float32Array, not a Float64Array/],
  ["saxpy", { x: [1, 2, 3, 4] }, /"x" must be a Float32Array/],
  ["saxpy", { n: 2 ** 31 }, /"n" must be a whole number from -2147483648 to 2147483647/],
  ["saxpy", { n: 1.5 }, /"n" must be a whole number/],
  ["saxpy", { a: "2" }, /"a" must be a number, not '2'/],
  ["saxpy", { a: 1e39 }, /"a" must be infinite or below/],
  ["saxpy", {}, /global must be an array of 1 to 3 whole numbers/, { global: [-1] }],
  ["saxpy", {}, /global must be an array/, { global: 4 }],
  ["saxpy", {}, /not a multiple of local \[3\]/, { global: [4], local: [3] }],
  ["saxpy", {}, /differ in their dimensions/, { global: [4], local: [2, 1] }],
  ["saxpy", {}, /the limit is 8192/, { global: [16384], local: [16384] }],
  ["saxpy", {}, /more than 2\^53 work-items/, { global: [2 ** 30, 2 ** 30] }],
  ["saxpy", {}, /there is no "locl"/, { global: [4], locl: [2] }],
  ["unpack", { big: 2 ** 60 }, /"big" .*a bigint/],
  ["unpack", { bytes: [1, 2, 3] }, /"bytes" must be an array of 4/],
  ["unpack", { bytes: [1, 2, 3, 256] }, /"bytes\[3\]" must be a whole number from 0 to 255/],
  ["unpack", { body: { ...body, position: [1, 2, null] } }, /"body.position\[2\]" must be a number/],
  ["unpack", { body: { ...body, tga: 1 } }, /"body" has no field "tga"/],
  ["unpack", { body: { ...body, either: { whole: 1, real: 1 } } }, /"body.either" must be an object with one of/],
  ["unpack", { spare: new Int32Array(1) }, /"spare" must be the size of its local memory/],
  ["unpack", { spare: { length: 2 ** 30 } }, /4 GiB of local memory, and the limit is 64 MiB/],
];

for (const [name, change, message, range = { global: [4] }] of REFUSALS) {
  test(`refuses a launch: ${message.source}`, async () => {
    const args = { ...(name === "saxpy" ? saxpyArguments() : unpackArguments()), ...change };
    const check = (error) => {
      assert.ok(error instanceof InputError);
      assert.match(error.message, message);
      assert.match(error.message, new RegExp(`kernels.cl:\\d+: kernel void ${name}\\(`));
      return true;
    };
    assert.throws(() => program.kernel(name).runSync(range, args), check);
    await assert.rejects(program.kernel(name).run(range, args), check);
    assert.ok((args.y ?? args.out).every((value) => Number(value) === 0));
  });
}

test("a chosen local size divides the global size, and a required one is used", () => {
  const out = new Int32Array(3);
  for (const [global, local] of [
    [[1 << 20], [256, 1, 1]],
    [[4800], [240, 1, 1]],
    [[1009], [1, 1, 1]],
    [
      [8, 1024],
      [8, 32, 1],
    ],
  ]) {
    const report = program.kernel("sizes").runSync({ global }, { out });
    assert.deepEqual([[...out], report.local], [local, local]);
  }
  assert.deepEqual(program.kernel("fixed").runSync({ global: [8, 8] }, { out }).local, [4, 2, 1]);
  assert.throws(() => program.kernel("fixed").runSync({ global: [8, 8], local: [8, 1] }, { out }), /reqd_work_group/);
});

test("every work-item runs exactly once, whatever the threads and sizes", async () => {
  const clipping = await compile(SOURCE, { options: "-cl-std=CL2.0" });
  for (const threads of [1, 2, 7]) {
    const kernel = clipping.kernel("count", { threads });
    for (const range of [
      { global: [0] },
      { global: [1] },
      { global: [100003], offset: [5] },
      { global: [1000], local: [64] },
      { global: [37, 101], local: [8, 8] },
    ]) {
      const out = new Int32Array(range.global.reduce((a, b) => a * b) + 1);
      for (let launch = 0; launch < 20; launch++) kernel.runSync(range, { out });
      assert.deepEqual(out, new Int32Array(out.length).fill(20, 0, -1));
    }
  }
});

test("asynchronous launches run in the order of their calls, with the values they were given", async () => {
  const args = saxpyArguments();
  const runs = [saxpy.run({ global: [4] }, args), saxpy.run({ global: [4] }, { ...args, x: args.y, a: 10 })];
  args.a = 0;
  await Promise.all(runs);
  assert.deepEqual([...args.y], [22, 44, 66, 88]);
});

test("errors name the user's file and line, and the kernels there are", async () => {
  await assert.rejects(compile("\nkernel void f() { nope; }", { file: "bad.cl" }), (error) => {
    return error instanceof CompileError && /bad.cl:2:\d+: error: .*nope/.test(error.message);
  });
  assert.throws(() => program.kernel("saxpi"), /no kernel 'saxpi'; its kernels are .*saxpy/);
  assert.throws(() => program.kernel(), /more than one kernel/);
});

test("a program binary loads, and a damaged or foreign one is refused", async () => {
  const binary = program.binary();
  const args = saxpyArguments();
  (await loadProgram(binary)).kernel("saxpy").runSync({ global: [4] }, args);
  assert.deepEqual([...args.y], [2, 4, 6, 8]);
  await assert.rejects(loadProgram(binary.subarray(0, -1)), /damaged/);
  await assert.rejects(loadProgram(Buffer.from("glasscl program 99\n...")), /format 99/);
  await assert.rejects(loadProgram(Buffer.from("\x7fELF")), /not a glasscl program binary/);
});

test("allocated memory is zeroed, usable and harmless after its release", () => {
  for (const length of [3, 1 << 20]) {
    const y = new Float32Array(allocate(4 * length));
    saxpy.runSync({ global: [length] }, { x: new Float32Array(length).fill(1), y, a: 3, n: length });
    assert.ok(y.every((value) => value === 3));
    release(y.buffer);
    assert.equal(y[0], 0);
  }
});

test("allocated memory stays out of child processes, whose start would write-protect it", () => {
  const memory = allocate(5 * 4096);
  const start = addressOf(memory).toString(16);
  const flags = new RegExp(`^${start}-[^]*?^VmFlags:(.*)`, "m").exec(readFileSync("/proc/self/smaps", "utf8"))[1];
  assert.ok(flags.split(" ").includes("dc"), `${flags} for ${memory.byteLength} bytes`);
});

test("allocations that are dropped are given back, even when a collection starts in the middle of one", async () => {
  const mappings = () => readFileSync("/proc/self/maps", "utf8").split("\n").length;
  const before = mappings();
  for (const [bytes, each] of [
    [20e6, 100],
    [16, 300],
  ]) {
    for (let turn = 0; turn < 40; turn++) {
      for (let index = 0; index < each; index++) allocate(bytes);
      await new Promise(setImmediate);
    }
  }
  // Each live allocation takes two.
  assert.ok(mappings() - before < 12_000);
});

test("halves round to nearest, with ties to even", () => {
  const values = [1, -2, 65504, 2 ** -24, 2 ** -25, 1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 - 2 ** -12, -0, 1 / 0];
  assert.deepEqual(values.map(halfBits), [0x3c00, 0xc000, 0x7bff, 1, 0, 0x3c00, 0x3c02, 0x4000, 0x8000, 0x7c00]);
});

test("worker threads launch at the same time", async () => {
  const code = `import(${JSON.stringify(LIBRARY)}).then(({ compileSync }) => {
    const { parentPort, workerData } = require("node:worker_threads");
    const kernel = compileSync(workerData, { file: "kernels.cl" }).kernel("count");
    const out = new Int32Array(20000);
    for (let i = 0; i < 200; i++) kernel.runSync({ global: [out.length] }, { out });
    parentPort.postMessage([...new Set(out)]);
  })`;
  const start = () =>
    new Promise((resolve, reject) => {
      new Worker(code, { eval: true, workerData: SOURCE }).on("message", resolve).on("error", reject);
    });
  assert.deepEqual(await Promise.all([start(), start()]), [[200], [200]]);
});

test("compile leaves the event loop free, and an idle library lets the process end", () => {
  const { status, stdout } = runScript(`
    let turns = 0;
    const timer = setInterval(() => turns++, 1);
    const program = await glasscl.compile("kernel void one(global int* out) { *out = 1; }", { cacheSize: 0 });
    clearInterval(timer);
    const out = new Int32Array(1);
    for (let i = 0; i < 600; i++) await program.kernel().run({ global: [1] }, { out });
    console.log(turns > 0, out[0]);`);
  assert.deepEqual([status, stdout], [0, "true 1\n"]);
});
