/** Code for any level of x86-64 is made on any host, and runs only on one that reaches the level. */
import assert from "node:assert/strict";
import { test } from "node:test";
import koffi from "koffi";
import { buildKernel } from "../dist/compiler/service/build.js";
import { compile } from "../dist/index.js";
import { api } from "../dist/llvm/api.js";
import { hostCpu } from "../dist/llvm/machine.js";
import { glasscl, scratchFolder } from "./support/command.js";

const TRIPLE = "kernel void k(global int* x) { x[get_global_id(0)] *= 3; }";

test("the command makes code for each level, and for nothing else", () => {
  const cwd = scratchFolder({ "triple.cl": TRIPLE });
  const emit = (cpu) => glasscl(["compile", "triple.cl", "--emit", "asm", "--cpu", cpu], { cwd });
  assert.match(emit("x86-64-v4").stdout, /%zmm/);
  assert.match(emit("pentium").stderr, /cannot make code for the CPU pentium; choose from x86-64-v4, .*x86-64$/m);
});

test("code for a level that the host does not reach is refused, whether it is new or cached", async (t) => {
  // LLVM's functions are bound at their first call, which would undo the mock.
  hostCpu();
  const strdup = koffi.load(null).func("uintptr_t strdup(const char*)");
  t.mock.method(api, "GetHostCPUFeatures", () => strdup("+sse2,-sse4.2,-avx2,-avx512vl"));
  const refusal = { name: "InputError", message: "cannot run code for the CPU x86-64-v4; this machine runs x86-64" };
  const [program, range, x] = [await compile(TRIPLE), { global: [2] }, Int32Array.of(1, 2)];
  for (const tier of [undefined, "scalar", "tuned"]) {
    const kernel = program.kernel("k", { cpu: "x86-64-v4", tier });
    assert.throws(() => kernel.runSync(range, { x }), refusal);
    await assert.rejects(kernel.run(range, { x }), refusal);
  }
  program.kernel("k", { cpu: "x86-64" }).runSync(range, { x });
  assert.deepEqual([...x], [3, 6]);
});

test("AVX-512 code is made for shuffles that leave gaps, as in a reduction of ushort16s", async () => {
  const digest = Array.from({ length: 16 }, (_, lane) => `total.s${lane.toString(16)} * ${2 * lane + 1}u`);
  const program = await compile(`kernel void k(global uint* out, int n) {
    ulong item = get_local_id(1) * 3 + get_local_id(0);
    local ushort16 shared[15];
    shared[item] = (ushort)get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 1; step < n; step <<= 1) {
      if (2 * step * item + step < n) shared[2 * step * item] += shared[2 * step * item + step];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    ushort16 total = shared[item];
    out[get_global_id(1) * 129 + get_global_id(0)] = ${digest.join(" + ")}; }`);
  const [range, args] = [
    { global: [129, 5], local: [3, 5] },
    { out: new Uint32Array(645), n: 15 },
  ];
  const request = program.kernel("k", { cpu: "x86-64-v4" }).request(range, args, "tuned");
  for (let candidate = 0, candidates = 1; candidate < candidates; candidate++)
    ({ candidates } = await buildKernel({ ...request, candidate }, program.options));
});

test("AVX-512 code is made for a shuffle that reads half of a sum of 64 bytes", () => {
  const mask = Array.from({ length: 64 }, (_, lane) => `i32 ${32 + (lane >> 1)}`);
  const cwd = scratchFolder({
    "sum.ll": `define spir_kernel void @k(ptr addrspace(1) %place) {
      %first = load volatile <64 x i8>, ptr addrspace(1) %place
      %second = load volatile <64 x i8>, ptr addrspace(1) %place
      %sum = add <64 x i8> %first, %second
      %twice = shufflevector <64 x i8> %sum, <64 x i8> poison, <64 x i32> <${mask.join(", ")}>
      store <64 x i8> %twice, ptr addrspace(1) %place
      ret void
    }`,
  });
  const words = "opt sum.ll --passes set-target-attributes,fence-shuffles --cpu x86-64-v4 --emit asm".split(" ");
  assert.match(glasscl(words, { cwd, timeout: 30_000 }).stdout, /vpaddb.*%zmm/);
});
