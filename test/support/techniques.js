/**
 * Runs a small kernel for each of some techniques. Each must give the values that JavaScript computes, at every tier and in
 * every candidate, from buffers that end at a guard page; and its tuned code must show the technique.
 */
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileKernel } from "../../dist/compiler/compile-kernel.js";
import { findCpu } from "../../dist/compiler/cpu-target.js";
import { allocate, compile } from "../../dist/index.js";

export function filled(Type, length, value = () => 0) {
  const array = new Type(allocate(length * Type.BYTES_PER_ELEMENT, { alignment: 1 }));
  for (let index = 0; index < length; index++) array[index] = value(index);
  return array;
}
export const scrambled = (limit) => (index) => (Math.imul(index + 1, 2654435761) >>> 7) % limit;
export const sum = (count, term) => Array.from({ length: count }, (_, index) => term(index)).reduce((a, b) => a + b, 0);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const { vectorBytes } = findCpu(undefined).cpu;
export const AVX2 = "x86-64-v3";

/**
 * `out` is `int` unless it says otherwise. `shows` gets the remarks' kinds, the final IR, and the artifact. A case may name
 * the `block` that its tuned code must have. With `cpu`, all run as on that CPU, unless this one is older.
 */
export function testTechniques(cases, cpu) {
  const skip = cpu === AVX2 && vectorBytes < 32 && "this CPU has no AVX2";
  for (const [
    name,
    {
      prelude = "",
      options = "",
      kernel,
      block,
      range,
      args,
      out: [length, value, Type = Int32Array],
      shows,
    },
  ] of Object.entries(cases)) {
    test(name, { skip }, async () => {
      const program = await compile(`${prelude}kernel void k${kernel}`, { timeout: 30, options, cpu, block });
      const expected = Type.from({ length }, (_, index) => value(index, args));
      const fresh = () => ({ ...args, out: new Type(allocate(expected.byteLength, { alignment: 1 })) });
      const check = (choice) => {
        const given = fresh();
        const report = program.kernel("k", choice).runSync(range, given);
        assert.deepEqual(given.out, expected, JSON.stringify(choice));
        return report;
      };
      check({ tier: "scalar" });
      check({ tier: "quick" });
      check({ tier: "tuned", cpu: "x86-64" });
      const { candidates } = check({ tier: "tuned" });
      for (let candidate = 1; candidate < candidates; candidate++) check({ tier: "tuned", candidate });

      const artifact = compileKernel({ ...program.kernel("k").request(range, fresh(), "tuned"), emit: "llvm" });
      if (block) assert.equal(Object.values(artifact.block).join("x"), block);
      shows?.({ artifact, text: artifact.text, kinds: [...new Set(artifact.remarks.map(({ kind }) => kind))].sort() });
    });
  }
}
