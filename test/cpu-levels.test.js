/** Code for any level of x86-64 is made on any host, and runs only on one that reaches the level. */
import assert from "node:assert/strict";
import { test } from "node:test";
import koffi from "koffi";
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
