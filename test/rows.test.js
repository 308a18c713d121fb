/** One small kernel for each way in which work-items' own rows are kept from becoming gathers. */
import assert from "node:assert/strict";
import { filled, scrambled, sum, testTechniques, vectorBytes } from "./support/techniques.js";

/** A test that is too long for LLVM to move to the end of its loop. */
const LONG_TEST =
  "(k * k * 31 + (k >> 1) * 17 ^ k * 13 >> 2 ^ k * k * k >> 3 ^ (k + 5) * (k + 9) >> 1 ^ (k | 6) * 11) & 3";
const passesLongTest = new Function("k", `return ${LONG_TEST}`);
function lastOdd(start) {
  let last = 0;
  for (let k = start; passesLongTest(k); k++) if (k & 1) last = k;
  return last;
}

function growTo(bound) {
  let [s, turns] = [2, 1];
  for (; s < bound; turns++) s += (s >> 3) + 1;
  return { s, turns };
}

testTechniques({
  "a pointer that walks along a row is transposed as an index is": {
    kernel: `(global const int* in, global int* out, int n) {
      int s = 0;
      for (global const int *p = in + get_global_id(0) * n, *end = p + n; p != end; p++) s = 3 * s + *p;
      out[get_global_id(0)] = s; }`,
    range: { global: [70] },
    args: { in: filled(Int32Array, 70 * 64, scrambled(99)), n: 64 },
    out: [70, (i, { in: values }) => values.subarray(64 * i, 64 * i + 64).reduce((s, value) => (3 * s + value) | 0, 0)],
    shows: ({ kinds }) => assert.ok(kinds.includes("shuffled") && !kinds.includes("serial")),
  },
  "rows are staged through a loop that branches, to their last element": {
    kernel: `(global const int* in, global int* out, int n) {
      int row = get_global_id(0) * n, s = 0;
      for (int j = 0; j < n; j++) {
        int v = in[row + j];
        if (v & 1) { s += 1000 / v; out[row + j] = s; } else out[row + j] = -v;
      } }`,
    range: { global: [70] },
    args: { in: filled(Int32Array, 70 * 45, scrambled(99)), n: 45 },
    out: [
      70 * 45,
      (i, { in: v, n }) =>
        v[i] & 1 ? sum((i % n) + 1, (back) => (v[i - back] & 1 ? Math.floor(1000 / v[i - back]) : 0)) : -v[i],
    ],
    shows: ({ kinds }) => assert.ok(!kinds.includes("gather") && !kinds.includes("scatter")),
  },
  "a row that is read further on than it is written keeps its order": {
    kernel: `(global int* out, int n) {
      int row = get_global_id(0) * n;
      for (int j = 3; j < n; j++) { int v = out[row + j - 3]; out[row + j] = v & 1 ? v + 2 + 0 / v : v + 1; } }`,
    range: { global: [70] },
    args: { n: 45 },
    out: [70 * 45, (i) => Math.max(0, 2 * Math.floor((i % 45) / 3) - 1)],
    shows: ({ artifact }) => assert.ok(artifact.candidates > 1),
  },
  "an element that an inner loop writes is read after that loop": {
    kernel: `(global int* out, global int* rows, int n) {
      int i = get_global_id(0), s = 0;
      for (int j = 0; j < n; j++) {
        for (int k = i + j; ${LONG_TEST}; k++) if (k & 1) rows[i * n + j] = k;
        s += rows[i * n + j];
      }
      out[i] = s; }`,
    range: { global: [40] },
    args: {
      get rows() {
        return filled(Int32Array, 1600);
      },
      n: 40,
    },
    out: [40, (i) => sum(40, (j) => lastOdd(i + j))],
    shows: ({ kinds }) => assert.ok(kinds.includes("gather")),
  },
  "a row that an outer loop reads again is copied once": {
    kernel: `(global const int* in, global const int* centres, global int* out, int d, int n) {
      int i = get_global_id(0), least = INT_MAX;
      for (int c = 0; c < n; c++) {
        int s = 0;
        for (int k = 0; k < d; k++) s += abs(in[i * d + k] - centres[c * d + k]);
        least = min(least, s);
      }
      out[i] = least; }`,
    range: { global: [70] },
    args: {
      in: filled(Int32Array, 70 * 37, scrambled(99)),
      centres: filled(Int32Array, 5 * 37, scrambled(77)),
      d: 37,
      n: 5,
    },
    out: [
      70,
      (i, { in: values, centres, d }) =>
        Math.min(...[0, 1, 2, 3, 4].map((c) => sum(d, (k) => Math.abs(values[i * d + k] - centres[c * d + k])))),
    ],
    shows: ({ text }) => assert.match(text, /alloca \[\d{4,} x i8\]/),
  },
  "text is read ahead, up to the end of its buffer": {
    kernel: `(global const uchar* in, global int* out, int n) {
      int j = 0;
      for (global const uchar* p = in + get_global_id(0) * n; *p; p++) j += *p;
      out[get_global_id(0)] = j; }`,
    range: { global: [300] },
    args: { in: filled(Uint8Array, 300 * 29, (i) => (i % 29 === 28 || i % 97 === 0 ? 0 : i % 200 || 1)), n: 29 },
    out: [300, (i, { in: text }) => sum(text.indexOf(0, 29 * i) - 29 * i, (j) => text[29 * i + j])],
    shows: ({ text }) => assert.match(text, /4088|4089/),
  },
  "work-items that exchange values keep their own counts": {
    options: "-cl-std=CL3.0",
    kernel: `(global const int* in, global int* out) {
      int i = get_global_id(0), s = 0;
      for (int k = i + 1; k < i + 201; k++) s += sub_group_shuffle_xor(in[k * 64 + i], 1);
      out[i] = s; }`,
    range: { global: [64], local: [64] },
    args: { in: filled(Int32Array, 264 * 64, scrambled(99)) },
    out: [64, (i, { in: values }) => sum(200, (turn) => values[((i ^ 1) + 1 + turn) * 64 + (i ^ 1)])],
    shows: ({ kinds }) => assert.ok(kinds.includes("gather")),
  },
  "a loop's length is not fixed if its last run sets its bound": {
    kernel: `(global const int* in, global int* out, global int* odd) {
      int i = get_global_id(0), bound = 1000;
      for (int c = 0; c < in[0] + 2; c++) {
        int s = 1, j = 0;
        _Pragma("nounroll") do {
          int v = in[i * 50 + j];
          if (v & 1) odd[i] = v;
          out[i * 100 + c * 50 + j++] = v;
          s += (s >> 3) + 1;
        } while (s < bound);
        bound = 1000 + (1000 - s) * 20;
      } }`,
    range: { global: [64] },
    args: { in: filled(Int32Array, 3200, (i) => i), odd: filled(Int32Array, 64) },
    out: [
      6400,
      (at) => {
        const first = growTo(1000);
        const { turns } = at % 100 < 50 ? first : growTo(1000 + (1000 - first.s) * 20);
        return at % 50 < turns ? Math.floor(at / 100) * 50 + (at % 50) : 0;
      },
    ],
    // The store to `out` goes straight there, and through no private array. Eight lanes take a window each.
    shows: ({ artifact: { remarks } }) =>
      assert.deepEqual(
        remarks.filter(({ location }) => location?.line === 8).map(({ kind }) => kind),
        [vectorBytes === 64 ? "scatter" : "shuffled"],
      ),
  },
  "neighbours go through a triangular loop with one count": {
    kernel: `(global const int* in, global int* out, int n) {
      int i = get_global_id(0), s = 0;
      for (int k = i + 1; k < n; k++) s = 2 * s % 1001 + in[k * n + i];
      out[i] = s; }`,
    range: { global: [100] },
    args: { in: filled(Int32Array, 100 * 100, scrambled(99)), n: 100 },
    out: [
      100,
      (i, { in: values }) =>
        Array.from({ length: 99 - i }, (_, t) => values[(i + 1 + t) * 100 + i]).reduce(
          (s, v) => ((2 * s) % 1001) + v,
          0,
        ),
    ],
    shows: ({ kinds }) => assert.ok(!kinds.includes("gather")),
  },
  "a local array with a row for each work-item is transposed": {
    kernel: `(global int* out, int n) {
      local int a[32][41];
      int i = get_local_id(0);
      for (int k = 0; k < n; k++) a[i][k] = i * k + get_group_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      int s = a[5][5];
      for (int k = 0; k <= i; k++) s += a[i][k + 8] * a[k][k + 1];
      out[get_global_id(0)] = s; }`,
    range: { global: [96], local: [32] },
    args: { n: 40 },
    out: [
      96,
      (id) => {
        const [i, group] = [id % 32, id >> 5];
        return 25 + group + sum(i + 1, (k) => (i * (k + 8) + group) * (k * (k + 1) + group));
      },
    ],
    shows: ({ kinds }) => assert.ok(!kinds.includes("gather") && !kinds.includes("scatter")),
  },
  "a local array whose rows overlap stays as it is": {
    kernel: `(global int* out, int n) {
      local int a[33 * 40];
      int i = get_local_id(0), s = 0;
      for (int k = 0; k < n; k++) a[i * 40 + k] = i * 40 + k;
      if (i == 0) a[32 * 40] = 32 * 40;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int k = 0; k <= n; k++) s += a[i * 40 + k] * k;
      out[i] = s; }`,
    range: { global: [32], local: [32] },
    args: { n: 40 },
    out: [32, (i) => sum(41, (k) => (i * 40 + k) * k)],
    shows: ({ kinds }) => assert.ok(kinds.includes("scatter") || kinds.includes("shuffled")),
  },
});
