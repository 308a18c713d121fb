import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { sequence, testAtEachTier } from "./support/tiers.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const bits = (values, holds) => sum(values.map((x, lane) => (lane < 32 && holds(x) ? 2 ** lane : 0)));
const isActive = (x) => x % 3 !== 0;

/** Each is given its sub-group's values and its own lane. */
const UNIFORM = {
  "get_sub_group_local_id()": (_, lane) => lane,
  "get_sub_group_size()": (all) => all.length,
  "sub_group_reduce_add(x)": sum,
  "sub_group_reduce_min((char)x)": (all) => Math.min(...all),
  "sub_group_reduce_max((uint)x)": (all) => Math.max(...all.map((x) => x >>> 0)),
  "sub_group_reduce_add((float)x)": sum,
  "sub_group_scan_inclusive_add((long)x)": (all, lane) => sum(all.slice(0, lane + 1)),
  "sub_group_scan_exclusive_max((double)x)": (all, lane) => Math.max(...all.slice(0, lane)),
  "sub_group_broadcast((short2)(1, x), 1).y": (all) => all[1],
  "sub_group_shuffle(x, get_sub_group_size() - 1 - get_sub_group_local_id())": (all, lane) => all.at(-1 - lane),
  "sub_group_shuffle_xor((float)x, 1)": (all, lane) => all[lane ^ 1],
  "sub_group_shuffle_up(x, 1) * (get_sub_group_local_id() > 0) + 0": (all, lane) => all[lane - 1] ?? 0,
  "sub_group_clustered_rotate(x, 1, 2)": (all, lane) => all[lane ^ 1],
  "sub_group_clustered_reduce_add(x, 2)": (all, lane) => all[lane] + all[lane ^ 1],
  "sub_group_all(x > -45) + 2 * sub_group_any(x > 45)": (all) =>
    all.every((x) => x > -45) + 2 * all.some((x) => x > 45),
  "sub_group_ballot(x & 1).x": (all) => bits(all, (x) => x & 1),
  "sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0))": (all, lane) =>
    all.slice(0, lane).filter((x) => x > 0).length,
  "sub_group_ballot_find_msb(get_sub_group_ge_mask())": (all) => all.length - 1,
};

/** These run only where `isActive` holds. */
const DIVERGENT = {
  "sub_group_ballot(1).x": (all) => bits(all, isActive),
  "sub_group_elect()": (all, lane) => Number(all.findIndex(isActive) === lane),
  "sub_group_broadcast_first(x)": (all) => all.find(isActive),
  "sub_group_non_uniform_all_equal(x % 3 != 0)": () => 1,
  "sub_group_non_uniform_reduce_add(1)": (all) => all.filter(isActive).length,
  "sub_group_non_uniform_reduce_xor(x)": (all) => all.filter(isActive).reduce((a, b) => a ^ b),
  "sub_group_non_uniform_scan_exclusive_add(x)": (all, lane) => sum(all.slice(0, lane).filter(isActive)),
  "sub_group_non_uniform_scan_inclusive_logical_and(x > 0)": (all, lane) =>
    Number(
      all
        .slice(0, lane + 1)
        .filter(isActive)
        .every((x) => x > 0),
    ),
};

const CALLS = [...Object.keys(UNIFORM), ...Object.keys(DIVERGENT).map((call) => `x % 3 ? (double)${call} : -1`)];

for (const [size, attribute, range] of [
  [16, "", { global: [90], local: [40] }],
  [4, "", { global: [12, 4], local: [12, 2] }],
  [8, "__attribute__((intel_reqd_sub_group_size(8)))", { global: [72], local: [36] }],
  [32, "__attribute__((intel_reqd_sub_group_size(32)))", { global: [128], local: [64] }],
]) {
  const source = `${attribute} kernel void k(global int* in, global double* out) {
    int i = get_global_linear_id(), x = in[i];
    ${CALLS.map((call, index) => `out[i * ${CALLS.length} + ${index}] = ${call};`).join("\n")}
  }`;
  testAtEachTier(`sub-groups of ${size} in groups of ${range.local}`, source, (program) => {
    const values = sequence(
      range.global.reduce((a, b) => a * b),
      (i) => ((i * 37) % 101) - 50,
    );
    const out = new Float64Array(values.length * CALLS.length);
    program.kernel().runSync(range, { in: Int32Array.from(values), out });
    for (const [i, x] of values.entries()) {
      const inRow = i % range.local[0];
      const lane = inRow % size;
      const all = values.slice(i - lane, Math.min(i - lane + size, i - inRow + range.local[0]));
      const expected = [
        ...Object.values(UNIFORM).map((exact) => exact(all, lane)),
        ...Object.values(DIVERGENT).map((exact) => (isActive(x) ? exact(all, lane) : -1)),
      ];
      for (const [index, call] of CALLS.entries())
        assert.equal(out[i * CALLS.length + index], expected[index], `${call} in item ${i}`);
    }
  });
}

testAtEachTier(
  "sub-groups go their own ways, and share local memory",
  `kernel void k(global int* out) {
    local int sums[4], swapped[64];
    int total = 0, lane = get_sub_group_local_id();
    for (int turn = 0; turn <= get_sub_group_id(); turn++) {
      swapped[get_local_id(0)] = lane + turn;
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      total += sub_group_reduce_add(swapped[get_local_id(0) ^ 15] * lane);
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) sums[get_sub_group_id()] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) out[lane] = sub_group_reduce_add(lane < get_num_sub_groups() ? sums[lane] : 0);
  }`,
  (program) => {
    const out = new Int32Array(16);
    program.kernel().runSync({ global: [64], local: [64] }, { out });
    const turnSum = (turn) => sum(sequence(16, (lane) => (15 - lane + turn) * lane));
    assert.deepEqual(out, new Int32Array(16).fill(sum(sequence(4, (id) => sum(sequence(id + 1, turnSum))))));
  },
);

test("a size that is not offered is refused", () => {
  const source = "__attribute__((intel_reqd_sub_group_size(12)))\nkernel void k() {}";
  assert.throws(() => compileSync(source), /kernel\.cl:2:1: .*one of 4, 8, 16, 32, 64, not 12/);
});
