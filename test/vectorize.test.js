/** One small kernel for each technique of the CPU pipeline. Those for rows are in rows.test.js. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileKernel } from "../dist/compiler/compile-kernel.js";
import { compile } from "../dist/index.js";
import { factsOf } from "../dist/runtime/facts.js";
import { ArgumentBlock } from "../dist/runtime/launch.js";
import { clamp, filled, scrambled, sum, testTechniques } from "./support/techniques.js";

const CASES = {
  "a guard leaves the interior unmasked": {
    kernel:
      "(global const int* in, global int* out, int n) { int i = get_global_id(0); if (i < n) out[i] = in[i] + 1; }",
    range: { global: [1024] },
    args: { in: filled(Int32Array, 1001, scrambled(99)), n: 1001 },
    out: [1001, (i, { in: values }) => values[i] + 1],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "sizes inside vector and struct arguments are constants too": {
    prelude: "typedef struct { float unused; short less; long step; } Settings;",
    kernel: `(global int* out, int3 size, Settings settings) {
      int i = get_global_id(0); if (i < size.z - settings.less) out[i * settings.step] = i + size.x; }`,
    range: { global: [1024] },
    args: { size: [5, 6, 998], settings: { unused: 1, less: -3, step: 1 } },
    out: [1001, (i) => i + 5],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "clamped indices are consecutive inside, and rows have an edge": {
    kernel: `(global const int* in, global int* out, int w, int h) {
      int x = get_global_id(0), y = get_global_id(1);
      out[y * w + x] = in[y * w + clamp(x - 2, 0, w - 1)] + 2 * in[min(y + 1, h - 1) * w + x]; }`,
    range: { global: [203, 21] },
    args: { in: filled(Int32Array, 203 * 21, scrambled(99)), w: 203, h: 21 },
    out: [
      203 * 21,
      (i, { in: values, w, h }) => {
        const [x, y] = [i % w, Math.floor(i / w)];
        return values[y * w + clamp(x - 2, 0, w - 1)] + 2 * values[Math.min(y + 1, h - 1) * w + x];
      },
    ],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "an unsigned index that wraps in an idle lane is still consecutive": {
    kernel: "(global const int* in, global int* out) { uint i = get_global_id(0); out[i] = i % 4 ? in[i - 1u] : -1; }",
    range: { global: [300] },
    args: { in: filled(Int32Array, 299, scrambled(99)) },
    out: [300, (i, { in: values }) => (i % 4 ? values[i - 1] : -1)],
    shows: ({ kinds }) => assert.ok(!kinds.includes("gather")),
  },
  "a flattened launch gets its dimensions back": {
    kernel: `(global const int* in, global int* out, int w, int h) {
      int id = get_global_id(0), x = id % w, y = id / w % h, z = id / (w * h); out[id] = in[x + 2 * y] * z; }`,
    range: { global: [37 * 5 * 6 + 11] },
    args: { in: filled(Int32Array, 37 * 5, scrambled(99)), w: 37, h: 5 },
    out: [
      37 * 5 * 6 + 11,
      (i, { in: values }) => values[(i % 37) + 2 * Math.floor((i % 185) / 37)] * Math.floor(i / 185),
    ],
    shows: ({ artifact }) => assert.deepEqual(artifact.range, [37, 5, 7]),
  },
  "a flattened id and its remainder may meet in one sum": {
    kernel: `(global const int* in, global int* out) {
      int local_id = get_local_id(0), id = get_global_id(0); out[id] = in[id + local_id]; }`,
    range: { global: [96], local: [16] },
    args: { in: filled(Int32Array, 111, scrambled(99)) },
    out: [96, (i, { in: values }) => values[i + (i % 16)]],
    shows: ({ artifact }) => assert.deepEqual(artifact.range, [16, 6, 1]),
  },
  "lanes run along the dimension that is consecutive in memory": {
    kernel: "(global int* out, int n) { int i = get_global_id(0), j = get_global_id(1); out[i * n + j] = i - 2 * j; }",
    range: { global: [40, 300] },
    args: { n: 300 },
    out: [12000, (at) => Math.floor(at / 300) - 2 * (at % 300)],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "rows of a product share their loads": {
    kernel: `(global const int* a, global const int* b, global int* out, int n) {
      int x = get_global_id(0), y = get_global_id(1), s = 0;
      for (int k = 0; k < n; k++) s += a[y * n + k] * b[k * n + x];
      out[y * n + x] = s; }`,
    // A shorter row could be one block.
    range: { global: [131, 131] },
    args: { a: filled(Int32Array, 131 * 131, scrambled(9)), b: filled(Int32Array, 131 * 131, scrambled(7)), n: 131 },
    out: [131 * 131, (i, { a, b, n }) => sum(n, (k) => a[Math.floor(i / n) * n + k] * b[k * n + (i % n)])],
    shows: ({ artifact }) => assert.ok(artifact.block.rows > 1),
  },
  "struct fields are loaded and stored with shuffles": {
    kernel: `(global const int* in, global int* out) {
      int i = 3 * get_global_id(0), a = in[i], b = in[i + 1], c = in[i + 2];
      if (a & 1) { out[i] = c; out[i + 2] = a + b; } }`,
    range: { global: [333] },
    args: { in: filled(Int32Array, 999, scrambled(99)) },
    out: [
      999,
      (i, { in: values }) => {
        const [a, b, c] = values.subarray(i - (i % 3));
        return a & 1 ? [c, 0, a + b][i % 3] : 0;
      },
    ],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["masked", "shuffled"]),
  },
  "a store to a buffer is skipped when no work-item makes it": {
    kernel: "(global const int* in, global int* out) { int i = get_global_id(0); if (in[i] == 7) out[i] = i; }",
    range: { global: [1024] },
    args: { in: filled(Int32Array, 1024, scrambled(99)) },
    out: [1024, (i, { in: values }) => (values[i] === 7 ? i : 0)],
    shows: ({ text }) => assert.match(text, /bitcast <\d+ x i1> %\S+ to i\d+/),
  },
  "records at any index are loaded whole, and no further": {
    kernel: `(global const int* in, global const int* which, global int* out) {
      int i = get_global_id(0), j = which[i];
      out[i] = i % 5 ? in[2 * j + 1001] - 3 * in[2 * j + 1002] : in[3 * j] + 5 * in[3 * j + 1] - in[3 * j + 2]; }`,
    range: { global: [2000] },
    args: {
      in: filled(Int32Array, 3003, scrambled(99)),
      which: filled(Int32Array, 2000, (i) => 1000 - ((i * i) % 1001)),
    },
    out: [
      2000,
      (i, { in: v, which: { [i]: j } }) =>
        i % 5 ? v[2 * j + 1001] - 3 * v[2 * j + 1002] : v[3 * j] + 5 * v[3 * j + 1] - v[3 * j + 2],
    ],
    shows: ({ artifact }) =>
      assert.equal(artifact.remarks.filter(({ reason }) => /loaded together/.test(reason)).length, 2),
  },
  "a bitwise function of three values is one instruction where the CPU has it": {
    kernel: `(global const int* in, global int* out) {
      int i = get_global_id(0), a = in[i], b = in[i + 100], c = in[i + 200];
      long d = a * 0x100000001L, e = b * 0x300000001L, f = c * 0x500000001L;
      out[i] = ((a & b) | (c & (a ^ b))) + ((((d | ~e) & (e ^ f)) ^ (~f & d)) >> 32); }`,
    range: { global: [100] },
    args: { in: filled(Int32Array, 300, scrambled(1 << 20)) },
    out: [
      100,
      (i, { in: { [i]: a, [i + 100]: b, [i + 200]: c } }) =>
        ((a & b) | (b & c) | (a & c)) + (((a | ~(3 * b)) & ((3 * b) ^ (5 * c))) ^ (~(5 * c) & a)),
    ],
    shows: ({ text, artifact }) => assert.equal(/pternlog.*i32 232\)/.test(text), artifact.block.lanes === 16),
  },
  "a conversion to int needs no test of its range": {
    kernel: "(global const float* in, global int* out) { out[get_global_id(0)] = in[get_global_id(0)]; }",
    range: { global: [64] },
    args: { in: filled(Float32Array, 64, (i) => [2.7, -2.7, 3e9, -3e9, Number.NaN, 2 ** 31 - 128][i % 6]) },
    out: [64, (i) => [2, -2, -(2 ** 31), -(2 ** 31), -(2 ** 31), 2 ** 31 - 128][i % 6]],
    shows: ({ text }) => assert.match(text, /call .*cvtt/),
  },
  "the fields of a record are stored together, though branches part them": {
    kernel: `(global const int* in, global int* out, global int* odd) {
      int i = get_global_id(0);
      for (int k = 0; k < 4; k++) { int v = in[4 * i + k]; if (v & 1) odd[i] = k; out[4 * i + k] = v + k; } }`,
    range: { global: [320] },
    args: { in: filled(Int32Array, 1280, scrambled(99)), odd: filled(Int32Array, 320) },
    out: [1280, (i, { in: values }) => values[i] + (i & 3)],
    shows: ({ artifact }) => assert.equal(artifact.remarks.filter(({ kind }) => kind === "shuffled").length, 2),
  },
  "a field that is loaded right after the first stays there": {
    kernel: `(global const int* in, global int* out, global int* odd, int n) {
      long i = get_global_id(0);
      int v = max(in[i * n + 5], in[i * n]);
      if (v & 1) odd[i] = v;
      int w = in[i * n + 2];
      if (w & 2) odd[i] += w;
      out[i] = v + w; }`,
    range: { global: [100] },
    args: { in: filled(Int32Array, 501, scrambled(99)), odd: filled(Int32Array, 100), n: 5 },
    out: [100, (i, { in: v }) => Math.max(v[5 * i + 5], v[5 * i]) + v[5 * i + 2]],
    shows: ({ kinds }) => assert.ok(kinds.includes("shuffled")),
  },
  "the only short that a vector stores leaves its neighbour alone": {
    kernel: `(global const short* in, global short* out) {
      local short shared[51];
      int x = get_global_id(0);
      shared[get_local_id(0)] = in[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[x] = shared[max(x - 1, 0) & 50]; }`,
    range: { global: [17], local: [17] },
    args: { in: filled(Int16Array, 17, (i) => i + 1) },
    out: [18, (i) => (i < 17 ? (Math.max(i - 1, 0) & 50) + 1 : 0), Int16Array],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "the bytes of a pixel are one word": {
    kernel:
      "(global const uchar4* in, global uchar4* out) { out[get_global_id(0)] = in[get_global_id(0)].wzyx + (uchar4)(1, 2, 3, 4); }",
    range: { global: [250] },
    args: { in: filled(Uint8Array, 1000, scrambled(200)) },
    out: [1000, (i, { in: values }) => values[i ^ 3] + (i & 3) + 1, Uint8Array],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "a walk along each item's own row is transposed": {
    kernel: `(global const int* in, global int* out, int n) {
      int s = 0; for (int j = 0; j < n; j++) s = s * 3 % 1009 + in[get_global_id(0) * n + j]; out[get_global_id(0)] = s; }`,
    range: { global: [208] },
    args: { in: filled(Int32Array, 208 * 96, scrambled(99)), n: 96 },
    out: [
      208,
      (i, { in: values }) => values.subarray(i * 96, i * 96 + 96).reduce((s, value) => ((s * 3) % 1009) + value, 0),
    ],
    shows: ({ kinds }) => assert.ok(kinds.includes("shuffled") && !kinds.includes("gather")),
  },
  "bytes and shorts are gathered up to the very end of their buffers": {
    kernel: `(global const uchar* bytes, global const short* shorts, global const int* at, global int* out) {
      int i = get_global_id(0); out[i] = bytes[at[i]] + 3 * shorts[at[i]]; }`,
    range: { global: [1301] },
    args: {
      bytes: filled(Uint8Array, 1301, scrambled(256)),
      shorts: filled(Int16Array, 1301, (i) => scrambled(999)(i) - 500),
      at: filled(Int32Array, 1301, (i) => (i * 7) % 1301),
    },
    out: [1301, (i, { bytes, shorts, at }) => bytes[at[i]] + 3 * shorts[at[i]]],
    shows: ({ kinds }) => assert.ok(kinds.includes("gather")),
  },
  "a small table is read from registers": {
    kernel:
      "(constant uchar* table, global const int* at, global int* out) { out[get_global_id(0)] = table[at[get_global_id(0)] + 2]; }",
    range: { global: [400] },
    args: { table: filled(Uint8Array, 201, scrambled(256)), at: filled(Int32Array, 400, (i) => (i * 7) % 199) },
    out: [400, (i, { table, at }) => table[at[i] + 2]],
    shows: ({ kinds, text }) => assert.equal(kinds.includes("shuffled"), text.includes('"prefer-vector-width"="512"')),
  },
  "a table of 256 words is read from registers too": {
    kernel:
      "(constant int* table, global const int* at, global int* out) { out[get_global_id(0)] = table[at[get_global_id(0)]]; }",
    range: { global: [400] },
    args: { table: filled(Int32Array, 255, scrambled(9999)), at: filled(Int32Array, 400, (i) => (i * 7) % 255) },
    out: [400, (i, { table, at }) => table[at[i]]],
    shows: ({ kinds, text }) => assert.equal(kinds.includes("shuffled"), text.includes('"prefer-vector-width"="512"')),
  },
  "a loop that its items leave at different times has no masks until the first has left": {
    kernel: `(global const int* in, global int* out, global const int* n) {
      int s = 0; for (int i = get_global_id(0); i < *n; i += 96) s += in[i]; out[get_global_id(0)] = s; }`,
    range: { global: [96] },
    args: { in: filled(Int32Array, 1001, scrambled(99)), n: filled(Int32Array, 1, () => 1001) },
    out: [96, (i, { in: values }) => sum(11, (turn) => values[i + 96 * turn] ?? 0)],
    shows: ({ text }) => assert.match(text, / = load <(4|8|16) x i32>/),
  },
  "indices made of an id's bits follow a constant pattern": {
    kernel: `(global const int* in, global int* out) {
      uint t = get_global_id(0), left = t % 4 + t / 4 * 8; out[left] = in[t ^ 5]; out[left + 4] = in[t / 2]; }`,
    range: { global: [4096] },
    args: { in: filled(Int32Array, 4096, scrambled(99)) },
    out: [
      8192,
      (i, { in: values }) => [(t) => values[t ^ 5], (t) => values[t >> 1]][(i >> 2) & 1]((i >> 3) * 4 + (i & 3)),
    ],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["shuffled"]),
  },
  "a tile of longs is transposed on each turn through a deep chain of shuffles": {
    kernel: `(global const long* in, global long* out, int turns) {
      local long tile[72];
      int x = get_local_id(0), y = get_local_id(1);
      long total = 0;
      for (int turn = 0; turn < turns; turn++) {
        tile[y * 9 + x] = in[turn + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        total += tile[x * 9 + y];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      out[y * 24 + get_global_id(0)] = total; }`,
    range: { global: [24, 8], local: [8, 8] },
    args: { in: filled(BigInt64Array, 26, (i) => 1n << BigInt(i)), turns: 3 },
    out: [192, (i) => 7n << BigInt(((i % 24) & 24) + Math.floor(i / 24)), BigInt64Array],
    shows: ({ kinds }) => assert.ok(kinds.includes("shuffled")),
  },
  "operations on constants that only inlining reveals stay defined": {
    prelude: `int zero(void) { return 0; } float huge(void) { return 1e30f; }
      int pick(void) { return 7 / zero() == 7 && (int)huge() == INT_MIN ? 3 : 4; }`,
    kernel: "(global int* out) { out[get_global_id(0)] = pick() + 9 % zero(); }",
    range: { global: [40] },
    args: {},
    out: [40, () => 3],
    shows: ({ text }) => assert.doesNotMatch(text, /store [^,]* poison,/),
  },
  "a window round each item is a uniform loop": {
    kernel: `(global const int* in, global int* out, int r) {
      int x = get_global_id(0) + r, s = 0; for (int u = x - r; u <= x + r; u++) s += in[u]; out[x - r] = s; }`,
    range: { global: [256] },
    args: { in: filled(Int32Array, 256 + 80, scrambled(99)), r: 40 },
    out: [256, (i, { in: values }) => sum(81, (u) => values[i + u])],
    shows: ({ kinds }) => assert.ok(!kinds.includes("masked")),
  },
  "a small group runs in lockstep, and loads its tile in an unrolled loop": {
    kernel: `(global const int* in, global int* out) {
      local int tile[100];
      int lane = get_local_id(0);
      for (int i = lane; i < 100; i += 40) tile[i] = in[get_group_id(0) * 100 + i];
      for (int step = 1; step < 32; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int other = tile[99 - lane - step];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (other & 1) tile[lane] += other;
      }
      out[get_global_id(0)] = tile[lane]; }`,
    range: { global: [120], local: [40] },
    args: { in: filled(Int32Array, 300, scrambled(99)) },
    out: [
      120,
      (i, { in: values }) => {
        const [lane, tile] = [i % 40, values.subarray(Math.floor(i / 40) * 100)];
        return tile[lane] + sum(5, (turn) => tile[99 - lane - 2 ** turn] * (tile[99 - lane - 2 ** turn] & 1));
      },
    ],
    shows: ({ artifact, kinds }) => assert.ok(artifact.frames.every(({ each }) => !each) && !kinds.includes("gather")),
  },
  "items that return early do not hold up a barrier": {
    kernel: `(global int* out, int n) {
      local int slots[64];
      int i = get_global_id(0), lane = get_local_id(0);
      if (i >= n) return;
      slots[lane] = i;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = slots[lane / 2]; }`,
    range: { global: [128], local: [64] },
    args: { n: 85 },
    out: [85, (i) => (i & 64) + ((i & 63) >> 1)],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "a pointer that crosses a barrier still points into its array": {
    kernel: `(global const int* at, global int* out) {
      local int shared[64];
      int own[8], lane = get_local_id(0);
      for (int j = 0; j < 8; j++) own[j] = j;
      local int* slot = shared + lane;
      int* element = own + at[lane] % 8;
      *slot = lane;
      *element += 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      int same = at[lane + 1] - 1, before = shared[same] + own[same % 8];
      *slot = 100;
      *element = 1000;
      out[lane] = before + shared[same] + own[same % 8]; }`,
    range: { global: [64], local: [64] },
    args: { at: filled(Int32Array, 65, (i) => i) },
    out: [64, (i) => i + (i % 8) + 1101],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "a group of loads does not rise past a group of stores that sinks": {
    kernel: `(global int* out) {
      int i = get_global_id(0);
      global int* words = out + 4 * i;
      global short* halves = (global short*)words;
      words[1] = i << 16;
      int untouched = halves[4];
      words[0] = untouched + 1;
      words[3] = halves[3]; }`,
    range: { global: [64] },
    args: {},
    out: [256, (at) => [1, (at >> 2) << 16, 0, at >> 2][at % 4]],
    shows: ({ kinds }) => assert.ok(kinds.includes("shuffled")),
  },
  "a loop that tests the last turn's counter is unrolled far enough": {
    kernel: `(global const int* in, global int* out) {
      int i = get_global_id(0), last = in[i] & 1, step = 64, total = 0, more;
      do { total += in[step]; more = last + step > 10; last = step; step >>= 2; } while (more);
      out[i] = total; }`,
    range: { global: [64] },
    args: { in: filled(Int32Array, 65, (i) => i) },
    out: [64, () => 64 + 16 + 4 + 1],
    shows: ({ kinds }) => assert.ok(!kinds.includes("masked")),
  },
  "a vector that cannot be split runs scalar, whichever id it depends on": {
    kernel: `(global int* out) {
      int x = get_global_id(0), y = get_global_id(1);
      ((volatile global int4*)out)[x * 64 + y] = (int4)(y, y + 1, 2, 3); }`,
    range: { global: [2, 64] },
    args: {},
    out: [512, (at) => [(at >> 2) % 64, ((at >> 2) % 64) + 1, 2, 3][at % 4]],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["scalar"]),
  },
  "one atomic hands out places to a whole block": {
    kernel: `(global int* out) {
      local int next;
      if (get_local_id(0) == 0) next = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) % 3) out[get_group_id(0) * 64 + atomic_add(&next, 2) / 2] += 1; }`,
    range: { global: [192], local: [96] },
    args: {},
    out: [128, () => 1],
    shows: ({ kinds }) => assert.ok(!kinds.includes("serial")),
  },
  "a histogram is tallied by each thread, also past the tally's end": {
    kernel:
      "(global const int* in, global int* out) { int v = in[get_global_id(0)]; atomic_add(&out[v * 60], 3); atomic_dec(&out[v * 60]); }",
    range: { global: [10000] },
    args: { in: filled(Int32Array, 10000, (i) => (i * 7) % 5000) },
    out: [300000, (i) => (i % 60 ? 0 : 4)],
    shows: ({ artifact }) => assert.ok(artifact.bracketed),
  },
  "an atomic maximum is tested first": {
    kernel: "(global int* out) { int i = get_global_id(0); atomic_max(&out[i * 7 % 10], i * 37 % 1000); }",
    range: { global: [1000] },
    args: {},
    out: [
      10,
      (bin) => Math.max(...Array.from({ length: 1000 }, (_, i) => ((i * 7) % 10 === bin ? (i * 37) % 1000 : 0))),
    ],
    shows: ({ kinds }) => assert.ok(kinds.includes("masked")),
  },
  "64-bit division by a constant stays in vectors": {
    kernel: `(global const long* in, global long* out) {
      long v = in[get_global_id(0)]; out[get_global_id(0)] = v / 1000003 + v % 7 + (long)((ulong)v % 0x7123456789ABCDEFUL >> 2); }`,
    range: { global: [256] },
    args: {
      in: filled(BigInt64Array, 256, (i) => [-(2n ** 63n), 2n ** 63n - 1n, -1n][i] ?? BigInt(i) * 0x9e3779b97f4a7c15n),
    },
    out: [
      256,
      (i, { in: values }) =>
        values[i] / 1000003n + (values[i] % 7n) + ((BigInt.asUintN(64, values[i]) % 0x7123456789abcdefn) >> 2n),
      BigInt64Array,
    ],
    shows: ({ text }) => assert.doesNotMatch(text, /[su](div|rem) </),
  },
  "a square root that no item wants is skipped": {
    kernel: `(global const float* in, global float* out) {
      float v = in[get_global_id(0)]; out[get_global_id(0)] = v < 0.0f ? 7.0f : sqrt(v); }`,
    range: { global: [512] },
    args: { in: filled(Float32Array, 512, (i) => (i < 300 || i % 5 ? -1 : i * i)) },
    out: [512, (i) => (i < 300 || i % 5 ? 7 : i), Float32Array],
    shows: ({ kinds }) => assert.ok(kinds.includes("masked")),
  },
  "a skipped square root may stand against a loop's own value": {
    kernel: `(global const float* in, global float* out, int n) {
      int i = get_global_id(0); float last = 0;
      for (int j = 0; j < n; j++) { float v = in[i + j]; last = v < 0 ? last : sqrt(v); }
      out[i] = last; }`,
    range: { global: [64] },
    args: { in: filled(Float32Array, 363, (i) => (i % 3 ? -1 : i * i)), n: 300 },
    out: [64, (i) => i + 299 - ((i + 299) % 3), Float32Array],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "large structs are copied through pointers that a loop moves": {
    prelude: "typedef struct { int v[40]; } Record;",
    kernel: `(global const Record* in, global Record* out, int n) {
      global Record* to = out + get_global_id(0) * n;
      for (global const Record* from = in; from < in + n; from++) *to++ = *from; }`,
    range: { global: [20] },
    args: { in: filled(Int32Array, 120, (i) => i), n: 3 },
    out: [2400, (i) => i % 120],
    shows: ({ kinds }) => assert.ok(!kinds.includes("serial")),
  },
  "a loop that takes work from a counter is vectorised": {
    kernel: "(global int* out) { for (int i; (i = atomic_inc(out)) < 300; ) out[i + 1] = i; }",
    range: { global: [200] },
    args: {},
    out: [301, (i) => (i === 0 ? 500 : i - 1)],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "a counter that is set back is a lock": {
    kernel: `(global int* out) {
      while (atomic_inc(&out[1]) != 0) {}
      *(volatile global int*)out += 1;
      atomic_xchg(&out[1], 0); }`,
    range: { global: [200] },
    args: {},
    out: [2, (i) => (i === 0 ? 200 : 0)],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["scalar"]),
  },
  "so is one that is set back through another pointer": {
    kernel: `(global int* out, global const int* one) {
      while (atomic_inc(&out[1]) != 0) {}
      *(volatile global int*)out += 1;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      out[*one] = 0; }`,
    range: { global: [40] },
    args: { one: filled(Int32Array, 1, () => 1) },
    out: [2, (i) => (i === 0 ? 40 : 0)],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["scalar"]),
  },
  "a loop that retries an exchange waits for no one": {
    prelude: `float add(volatile global float* to, float amount) {
      float old; do old = *to; while (atomic_cmpxchg((volatile global int*)to, as_int(old), as_int(old + amount)) != as_int(old));
      return old; }
      void raise(volatile global float* to, float least) {
        for (int old = as_int(*to), seen; as_float(old) < least; old = seen)
          if ((seen = atomic_cmpxchg((volatile global int*)to, old, as_int(least))) == old) break; }`,
    kernel: `(global float* out) {
      int i = get_global_id(0); raise(out + 3 + i % 3, add(out + i % 3, 2.0f)); }`,
    range: { global: [300] },
    args: {},
    out: [6, (i) => (i < 3 ? 200 : 198), Float32Array],
    shows: ({ kinds }) => assert.ok(kinds.includes("serial") && !kinds.includes("scalar")),
  },
  "a loop around such a loop may wait": {
    prelude: `int swap(volatile global int* at, int value) {
      int old; do old = *at; while (atomic_cmpxchg(at, old, value) != old); return old; }`,
    kernel: `(global int* out) {
      while (swap(out + 1, 1)) {}
      *(volatile global int*)out += 1;
      swap(out + 1, 0); }`,
    range: { global: [200] },
    args: {},
    out: [2, (i) => (i === 0 ? 200 : 0)],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["scalar"]),
  },
  "a poll by adding a zero that the compiler cannot see is a wait too": {
    kernel: `(global int* out, global const int* zero) {
      int ticket = atomic_inc(&out[0]);
      while (atomic_add(&out[1], zero[0]) != ticket) {}
      atomic_inc(&out[1]); }`,
    range: { global: [40] },
    args: { zero: filled(Int32Array, 1) },
    out: [2, () => 40],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["scalar"]),
  },
  "a run of stores under a mask stops at its end": {
    kernel: `(global const int* in, global int* out) {
      int x = get_global_id(0);
      if (in[x] != 50) for (int j = 0; j < 40; j++) out[x * 240 + j] = j + 1; }`,
    range: { global: [128] },
    args: { in: filled(Int32Array, 128, (i) => i) },
    out: [128 * 240, (i) => (i % 240 < 40 && Math.floor(i / 240) !== 50 ? (i % 240) + 1 : 0)],
    shows: ({ text }) => assert.doesNotMatch(text, /shufflevector <\d+ x i1>/),
  },
  "one branch may lead to two entries of a cycle": {
    kernel: `(global const int* in, global int* out) {
      int x = get_global_id(0), fuel = 4, s = 0;
      if (in[x] & 1) goto third;
      first: s = s * 3 + in[x + 1];
      second: s += 5;
      if ((in[x + 2] & 2) && fuel-- > 0) goto first;
      third: s = s * 2 + in[x + 3];
      if ((s & 4) && fuel-- > 0) goto second;
      out[x] = s; }`,
    range: { global: [100] },
    args: { in: filled(Int32Array, 103, scrambled(99)) },
    out: [
      100,
      (x, { in: values }) => {
        let [fuel, s, at] = [4, 0, values[x] & 1 ? 3 : 1];
        for (;;) {
          if (at === 1) s = s * 3 + values[x + 1];
          if (at <= 2) s += 5;
          if (at <= 2 && values[x + 2] & 2 && fuel-- > 0) at = 1;
          else {
            s = s * 2 + values[x + 3];
            if (!(s & 4 && fuel-- > 0)) return s;
            at = 2;
          }
        }
      },
    ],
    shows: ({ artifact }) => assert.ok(artifact.block.lanes > 1),
  },
  "a loop that waits for a lock runs scalar, and says why": {
    kernel: `(global int* out) {
      while (atomic_cmpxchg(&out[1], 0, 1) != 0) {}
      *(volatile global int*)out += 1;
      atomic_xchg(&out[1], 0); }`,
    range: { global: [200] },
    args: {},
    out: [2, (i) => (i === 0 ? 200 : 0)],
    shows: ({ artifact: { remarks } }) =>
      assert.deepEqual(
        remarks.map(({ kind, reason, location }) => [kind, /deadlock/.test(reason), location.line]),
        [["scalar", true, 2]],
      ),
  },
};

testTechniques(CASES);

test("lanes run along the first dimension when nothing says that there are others", async () => {
  const { artifact } = await compile("kernel void k(global float* x) { x[get_global_id(0)] *= 3; }");
  const request = { bitcode: artifact.bitcode, kernel: artifact.kernels[0], tier: "tuned", facts: { compact: true } };
  assert.deepEqual(compileKernel(request).unit.slice(1), [1, 1]);
});

test("a pointer into the middle of a small allocation is not a table", async () => {
  const program = await compile("kernel void k(global const int* in, global int* out) { *out = in[-1]; }");
  const signature = program.kernel("k").signature;
  const tablesFor = (address) => {
    const launch = { geometry: { global: [1, 1, 1], local: [1, 1, 1] }, arguments: new ArgumentBlock(signature) };
    const facts = {};
    launch.arguments.setBuffer(launch.arguments.slots[0], 4096, 64, address);
    for (const fact of factsOf(signature)) fact.state(facts, launch);
    return facts.tableBytes;
  };
  assert.deepEqual([tablesFor(4096), tablesFor(4100)], [{ 0: 64 }, undefined]);
});
