/** One small kernel for each technique that gives a common idiom a shorter form. */
import assert from "node:assert/strict";
import { clamp, filled, scrambled, sum, testTechniques, vectorBytes } from "./support/techniques.js";

const hasAvx512 = vectorBytes === 64;
const level = (x) => (Number.isNaN(x) ? 0 : Math.trunc(clamp(x, 0, 1) * 255 + 0.5));
const ODD = [Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 3e38, -3e38];
const floats = (length, shift = 0) =>
  filled(Float32Array, length, (i) => ODD[(i + shift) % 23] ?? (scrambled(128)(i + shift) - 32) / 64);
const isTested = ({ remarks }) => remarks.some(({ reason }) => reason.includes("tested at run time"));
/** The blocks that branch to themselves. */
const loopsOf = (text) => text.split("\n\n").filter((block) => /^(\S+):.*label %\1,/s.test(block));

testTechniques({
  "coordinates in a vector are seen to be consecutive": {
    kernel: `(global const int* in, global int* out, int2 size) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      int2 near = clamp(at + (int2)(-2, 1), (int2)0, size - 1);
      out[at.y * size.x + at.x] = in[near.y * size.x + near.x]; }`,
    range: { global: [203, 21] },
    args: { in: filled(Int32Array, 203 * 21, scrambled(99)), size: [203, 21] },
    out: [
      203 * 21,
      (i, { in: values }) => values[Math.min(Math.floor(i / 203) + 1, 20) * 203 + Math.max((i % 203) - 2, 0)],
    ],
    shows: ({ kinds, artifact }) => assert.deepEqual([kinds, isTested(artifact)], [["contiguous"], false]),
  },
  "wide vectors are kept, though their sum passes through short ones": {
    kernel: `(global const uint* in, global int* out, int n) {
      int i = get_global_id(0); uint16 s = 0;
      for (int j = 0; j < n; j++) s = s * 3 + vload16(i + j, in);
      uint8 a = s.lo + s.hi; uint4 b = a.lo + a.hi; uint2 c = b.lo + b.hi;
      out[i] = c.x + c.y; }`,
    range: { global: [100] },
    args: { in: filled(Uint32Array, 16 * 199, scrambled(99)), n: 100 },
    out: [
      100,
      (i, { in: values, n }) => {
        let total = 0;
        for (let j = 0; j < n; j++) total = (total * 3 + sum(16, (lane) => values[16 * (i + j) + lane])) | 0;
        return total;
      },
    ],
    shows: ({ artifact }) => assert.equal(artifact.block.lanes, 1),
  },
  "a clamped float is converted without a test": {
    kernel: `(global const float* in, global int* out) {
      int i = get_global_id(0); out[i] = (int)(clamp(in[i], 0.0f, 1.0f) * 255.0f + 0.5f); }`,
    range: { global: [300] },
    args: { in: floats(300) },
    out: [300, (i, { in: values }) => level(values[i])],
    shows: ({ text }) => assert.ok(text.includes("fptosi") && !/fabs|cvttps/.test(text)),
  },
  "a clamp that lets NaN through keeps the test": {
    kernel: `(global const float* in, global int* out) {
      int i = get_global_id(0); float x = in[i]; x = x < 0 ? 0 : x; x = x > 1 ? 1 : x; out[i] = (int)(x * 255.0f + 0.5f); }`,
    range: { global: [300] },
    args: { in: floats(300) },
    out: [300, (i, { in: values }) => (Number.isNaN(values[i]) ? -(2 ** 31) : level(values[i]))],
    shows: ({ text }) => assert.match(text, /fabs|cvttps/),
  },
  "cheap branches become selects": {
    kernel: `(global const int* in, global int* out) {
      int i = get_global_id(0), a = in[i], b = in[i + 1];
      if (a < 30 || (a == 40 && b * 3 < i)) b = b * 5 + (a ^ 9); else if (a > 70) b = (b ^ i) * 7 + a * a;
      out[i] = b; }`,
    range: { global: [1024] },
    args: { in: filled(Int32Array, 1025, scrambled(99)) },
    out: [
      1024,
      (i, { in: { [i]: a, [i + 1]: b } }) =>
        a < 30 || (a === 40 && b * 3 < i) ? b * 5 + (a ^ 9) : a > 70 ? (b ^ i) * 7 + a * a : b,
    ],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "a strided loop tests only its first and last counters, even where it wraps between them": {
    kernel: `(global int* out) {
      uint total = 0, j = get_global_id(0) << 24;
      do { total = total * 3 + (j >> 24); j += 7 << 24; } while (j < 250u << 24);
      out[get_global_id(0)] = total; }`,
    range: { global: [512] },
    args: {},
    out: [
      512,
      (i) => {
        let [total, j] = [0, i % 256];
        do [total, j] = [(total * 3 + j) | 0, (j + 7) % 256];
        while (j < 250);
        return total;
      },
    ],
    shows: ({ text }) => assert.ok(loopsOf(text).some((loop) => loop.includes(" x i32>") && !loop.includes(" x i1>"))),
  },
  "a gather keeps its 32-bit indices, though an earlier block widened them": {
    kernel: `(global const int* in, global const int* places, global int* out) {
      int i = get_global_id(0), place = places[i];
      out[i] = in[place];
      if (in[0] > 0) out[i] += places[place]; }`,
    range: { global: [512] },
    args: { in: filled(Int32Array, 512, (i) => i + 1), places: filled(Int32Array, 512, scrambled(512)) },
    out: [512, (i, { places }) => places[i] + 1 + places[places[i]]],
    shows: ({ text }) => {
      const [gather, narrowIndices] = hasAvx512
        ? [/call .*masked\.gather/, / = sext <\d+ x i32>/]
        : [/insertelement <\d+ x i32> .*, i32 3,/, / = freeze <\d+ x i32>/];
      const blocks = text.split("\n\n").filter((block) => gather.test(block));
      assert.ok(blocks.length > 1 && blocks.every((block) => narrowIndices.test(block)));
    },
  },
  "fmax ends in a select on one comparison": {
    kernel: `(global const float* a, global const float* b, global float* out) {
      int i = get_global_id(0); out[i] = fmax(a[i], b[i]); }`,
    range: { global: [300] },
    args: { a: floats(300), b: floats(300, 3) },
    out: [300, (i, { a, b }) => Math.max(...[a[i], b[i]].filter((x) => !Number.isNaN(x))), Float32Array],
    shows: ({ text }) => assert.match(text, /(%\S+) = fcmp o[lg]t <.*\n.* = select <\d+ x i1> \1,/),
  },
  "records of three bytes are gathered as words, up to the buffer's end": {
    kernel: `(global const uchar* in, global const int* places, global int* out) {
      int i = get_global_id(0); global const uchar* p = in + 3 * places[i]; out[i] = p[0] + 3 * p[1] + 5 * p[2]; }`,
    range: { global: [600] },
    args: { in: filled(Uint8Array, 3 * 599, scrambled(256)), places: filled(Int32Array, 600, (i) => (i * 7) % 599) },
    out: [600, (i, { in: bytes, places }) => sum(3, (k) => (2 * k + 1) * bytes[3 * places[i] + k])],
    shows: ({ text }) => assert.equal(/masked\.gather\.v\d+i32/.test(text), hasAvx512),
  },
  "a pixel with an unused channel is one word": {
    kernel: `(global const uchar4* in, global int* out) {
      int i = get_global_id(0); uchar4 p = in[i]; out[i] = p.x + 3 * p.y + 5 * p.z; }`,
    range: { global: [1024] },
    args: { in: filled(Uint8Array, 4 * 1024, scrambled(256)) },
    out: [1024, (i, { in: bytes }) => sum(3, (k) => (2 * k + 1) * bytes[4 * i + k])],
    shows: ({ kinds }) => assert.deepEqual(kinds, ["contiguous"]),
  },
  "three fields of four are tested for being neighbours": {
    kernel: `(global const int* in, global int* out, int n) {
      int i = get_global_id(0); global const int* p = in + 4 * ((i + 5) % n); out[i] = p[0] + 3 * p[1] + 5 * p[2]; }`,
    range: { global: [1024] },
    args: { in: filled(Int32Array, 4 * 333 - 1, scrambled(99)), n: 333 },
    out: [1024, (i, { in: values, n }) => sum(3, (k) => (2 * k + 1) * values[4 * ((i + 5) % n) + k])],
    shows: ({ artifact }) => assert.ok(isTested(artifact)),
  },
  "many 64-bit values run in half a vector": {
    kernel: `(global ulong* out, int n) {
      ulong s[24];
      for (int k = 0; k < 24; k++) s[k] = get_global_id(0) + k;
      for (int j = 0; j < n; j++)
        for (int k = 0; k < 24; k++) s[k] += s[(k + 1) % 24] ^ s[(k + 7) % 24] >> 3;
      out[get_global_id(0)] = s[0]; }`,
    range: { global: [256] },
    args: { n: 50 },
    out: [
      256,
      (i, { n }) => {
        const s = BigUint64Array.from({ length: 24 }, (_, k) => BigInt(i + k));
        for (let j = 0; j < n; j++) for (let k = 0; k < 24; k++) s[k] += s[(k + 1) % 24] ^ (s[(k + 7) % 24] >> 3n);
        return s[0];
      },
      BigUint64Array,
    ],
    shows: ({ artifact }) => assert.equal(artifact.block.lanes, Math.max(4, vectorBytes / 8)),
  },
  "vectors of sixteen bytes are kept": {
    kernel: `(global const uchar16* in, global uchar16* out) {
      int i = get_global_id(0); out[i] = add_sat(in[i], in[i + 1]) ^ in[i]; }`,
    range: { global: [300] },
    args: { in: filled(Uint8Array, 16 * 301, scrambled(256)) },
    out: [16 * 300, (i, { in: bytes }) => Math.min(bytes[i] + bytes[i + 16], 255) ^ bytes[i], Uint8Array],
    shows: ({ artifact }) => assert.equal(artifact.block.lanes, 1),
  },
  "exp2 scales in one step, down to denormals and up to infinity": {
    kernel: "(global const float* in, global float* out) { int i = get_global_id(0); out[i] = exp2(in[i]); }",
    range: { global: [500] },
    args: { in: filled(Float32Array, 500, (i) => ODD[i - 1] ?? i - 250) },
    out: [500, (i, { in: values }) => 2 ** values[i], Float32Array],
    shows: ({ text }) => assert.equal(text.includes("llvm.ldexp"), hasAvx512),
  },
});
