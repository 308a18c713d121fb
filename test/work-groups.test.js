// Work-group collectives, async copies and non-uniform groups.
import assert from "node:assert/strict";
import { sequence, testAtEachTier } from "./support/tiers.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);

const COLLECTIVES = {
  "work_group_reduce_add(x)": sum,
  "work_group_reduce_min((long)x)": (group) => Math.min(...group),
  "work_group_reduce_max((uint)x)": (group) => Math.max(...group.map((x) => x >>> 0)),
  "work_group_reduce_add((float)x)": sum,
  "work_group_scan_inclusive_add((double)x)": (group, at) => sum(group.slice(0, at + 1)),
  "work_group_scan_exclusive_add(x)": (group, at) => sum(group.slice(0, at)),
  "work_group_scan_exclusive_min(x)": (group, at) => Math.min(2 ** 31 - 1, ...group.slice(0, at)),
  "work_group_scan_exclusive_max((float)x)": (group, at) => Math.max(...group.slice(0, at)),
  "work_group_broadcast(x, 2)": (group) => group[2],
  "work_group_broadcast((float)x, get_local_size(0) - 1, get_local_size(1) - 1)": (group) => group.at(-1),
  "work_group_all(x > -50)": (group) => Number(group.every((x) => x > -50)),
  "work_group_any(x & 64)": (group) => Number(group.some((x) => x & 64)),
};

testAtEachTier(
  "collectives",
  `kernel void k(global int* in, global double* out) {
    int i = get_global_linear_id(), x = in[i];
    ${Object.keys(COLLECTIVES)
      .map((call, index) => `out[i * ${Object.keys(COLLECTIVES).length} + ${index}] = ${call};`)
      .join("\n")}
  }`,
  (program) => {
    // The second has a smaller last group.
    for (const range of [
      { global: [5, 14], local: [5, 7] },
      { global: [131], local: [64] },
    ]) {
      const [items, size] = [range.global, range.local].map((sizes) => sizes.reduce((a, b) => a * b));
      const values = sequence(items, (i) => ((i * 37) % 101) - 50);
      const expected = values.flatMap((_, i) =>
        Object.values(COLLECTIVES).map((exact) => exact(values.slice(i - (i % size), i - (i % size) + size), i % size)),
      );
      const out = new Float64Array(expected.length);
      program.kernel().runSync(range, { in: Int32Array.from(values), out });
      assert.deepEqual([...out], expected);
    }
  },
);

testAtEachTier(
  "async copies",
  `kernel void k(global int2* in, global int2* out) {
    local int2 tile[10];
    event_t event = async_work_group_strided_copy(tile, in + get_group_id(0), 10, 2, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy(out + 10 * get_group_id(0), tile, 10, 0);
    wait_group_events(1, &event);
  }`,
  (program) => {
    const out = new Int32Array(40);
    program.kernel().runSync({ global: [6, 2], local: [3, 2] }, { in: Int32Array.from(sequence(40)), out });
    assert.deepEqual(
      [...out],
      sequence(40, (i) => 4 * ((i % 20) >> 1) + (i & 1) + (i < 20 ? 0 : 2)),
    );
  },
  { options: "" },
);

testAtEachTier(
  "a smaller last group",
  `kernel void k(global int* out) {
    out[get_global_linear_id()] = get_enqueued_local_size(0) * 100 + get_local_size(0) * 10 + get_local_linear_id();
  }`,
  (program) => {
    const out = new Int32Array(6);
    program.kernel().runSync({ global: [6], local: [4], offset: [9] }, { out });
    assert.deepEqual([...out], [440, 441, 442, 443, 420, 421]);
  },
);
