/** One or two small kernels for each way to avoid a gather, a scatter or a division for each lane. */
import assert from "node:assert/strict";
import { filled, scrambled, sum, testTechniques, vectorBytes } from "./support/techniques.js";

const count = ({ remarks }, pattern) => remarks.filter(({ reason }) => pattern.test(reason)).length;
/** Only AVX-512 has sixteen lanes. */
const hasAvx512 = ({ block }) => block.lanes === 16;

function isScanned({ artifact, kinds }) {
  assert.ok(count(artifact, /short enough to go through/) > 0);
  assert.ok(!kinds.includes("gather") && !kinds.includes("scatter"));
}
const isNear = ({ artifact }) => assert.equal(count(artifact, /close together/) > 0, hasAvx512(artifact));
function scattersInLoop({ text }) {
  assert.match(text, /cttz/);
  assert.doesNotMatch(text, /masked\.scatter/);
}
const dividesDoubles = ({ text }) => assert.equal(/fdiv <\d+ x double>/.test(text), vectorBytes >= 32);

/** Each pair fills a vector, so that it alone decides how that is divided. Then they are mixed. */
function divisions(Type, numbers) {
  const pairs = numbers.flatMap((a) => numbers.map((b) => [a, b]));
  const at = (i) => pairs[i < 16 * pairs.length ? i >> 4 : i % pairs.length];
  const length = 17 * pairs.length;
  return {
    range: { global: [length] },
    args: { a: filled(Type, length, (i) => at(i)[0]), b: filled(Type, length, (i) => at(i)[1]) },
  };
}
const AROUND_LIMIT = [0n, 1n, 3n, 2n ** 26n + 1n, 2n ** 52n - 2n, 2n ** 52n - 1n, 2n ** 52n, 2n ** 53n + 1n];
const SIGNED = divisions(BigInt64Array, [...AROUND_LIMIT, -1n, -7n, 1n - 2n ** 52n, -(2n ** 63n)]);
const UNSIGNED = divisions(BigUint64Array, [...AROUND_LIMIT, 2n ** 63n, 2n ** 64n - 1n]);

testTechniques({
  "a short private array is gone through, and idle lanes change nothing in it": {
    kernel: `(global const int* in, global int* out) {
      int i = get_global_id(0), bins[7] = {0};
      for (int k = 0; k < 9; k++) { int v = in[k * 203 + i]; if (v < 7) bins[6 - v] += k + 1; }
      out[i] = bins[i * i % 7]; }`,
    range: { global: [203] },
    args: { in: filled(Int32Array, 9 * 203, scrambled(11)) },
    out: [203, (i, { in: v }) => sum(9, (k) => (6 - v[k * 203 + i] === (i * i) % 7 ? k + 1 : 0))],
    shows: isScanned,
  },
  "a private array of shorts keeps its elements over a barrier": {
    kernel: `(global const int* in, global int* out) {
      int x = get_global_id(0), i = get_global_id(1) * 72 + x;
      local int shared[72];
      short own[5];
      for (int k = 0; k < 5; k++) own[k] = i + k;
      own[in[i]] = -1;
      shared[x] = in[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = own[shared[71 - x]]; }`,
    range: { global: [72, 3], local: [72, 1] },
    args: { in: filled(Int32Array, 216, scrambled(5)) },
    out: [216, (i, { in: v, k = v[i + 71 - 2 * (i % 72)] }) => (k === v[i] ? -1 : i + k)],
    shows: isScanned,
  },
  "an offset in bytes into a private array may wrap": {
    kernel: `(global const uint* in, global int* out) {
      int i = get_global_id(0), own[4] = {1, 2, 3, 4};
      *(int*)((char*)own + (in[i] << 2)) = 9;
      out[i] = *(int*)((char*)own + (in[i + 1] << 2)) + 10 * own[0]; }`,
    range: { global: [100] },
    args: { in: filled(Uint32Array, 101, (i) => scrambled(4)(i) + (i % 3) * 2 ** 30) },
    out: [100, (i, { in: { [i]: a, [i + 1]: b } }) => (a % 4 === b % 4 ? 9 : (b % 4) + 1) + (a % 4 ? 10 : 90)],
    shows: isScanned,
  },
  "nearby addresses are read from two registers, up to the buffer's last element": {
    kernel: `(global const int* in, global int* out, float scale) {
      int i = get_global_id(0), j = i * scale; out[i] = in[j] - 2 * in[j + 1]; }`,
    range: { global: [4000] },
    args: { in: filled(Int32Array, 3001, scrambled(9999)), scale: 0.75 },
    out: [4000, (i, { in: v, j = Math.floor(i * 0.75) }) => v[j] - 2 * v[j + 1]],
    shows: isNear,
  },
  "nearby bytes may descend, and idle lanes may point past the buffer": {
    kernel: `(global const uchar* in, global int* out, float scale) {
      int i = get_global_id(0), j = (4000 - i) * scale; out[i] = j < 9001 && i % 37 ? in[j] : -1; }`,
    range: { global: [4000] },
    args: { in: filled(Uint8Array, 9001, scrambled(251)), scale: 2.5 },
    out: [4000, (i, { in: v, j = Math.floor((4000 - i) * 2.5) }) => (j < 9001 && i % 37 ? v[j] : -1)],
    shows: isNear,
  },
  "addresses that turn round or spread out are gathered after all": {
    kernel: `(global const short* in, global int* out, float scale) {
      int i = get_global_id(0), j = (i - 1000) * (i - 1000) * scale; out[i] = in[j]; }`,
    range: { global: [2001] },
    args: { in: filled(Int16Array, 15626, scrambled(9999)), scale: 1 / 64 },
    out: [2001, (i, { in: v }) => v[((i - 1000) ** 2) >> 6]],
    shows: isNear,
  },
  "bytes are scattered by a loop over the running lanes": {
    kernel: `(global const int* to, global uchar* out) {
      int i = get_global_id(0); if (to[i] < 1001) out[to[i]] = to[i] % 200 + 1; }`,
    range: { global: [1500] },
    args: { to: filled(Int32Array, 1500, (i) => (i >= 100 && i < 150 ? 2 ** 28 : (i * 7) % 1500)) },
    out: [1001, (i, { to }) => (to.includes(i) ? (i % 200) + 1 : 0), Uint8Array],
    shows: scattersInLoop,
  },
  "shorts are scattered on both sides of a barrier": {
    kernel: `(global const int* to, global short* out) {
      int x = get_local_id(0), first = get_global_id(0) - x;
      local short shared[200];
      shared[x] = -1;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (to[x] % 3) shared[to[x]] = first + x;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (to[x] % 5) out[first + to[x]] = shared[x]; }`,
    range: { global: [600], local: [200] },
    args: { to: filled(Int32Array, 200, (i) => (i * 7) % 200) },
    out: [
      600,
      (i, { to, x = to.indexOf(i % 200) }) => (i % 5 ? (x % 3 ? i - (i % 200) + to.indexOf(x) : -1) : 0),
      Int16Array,
    ],
    shows: ({ text }) => {
      scattersInLoop({ text });
      // Frames are only aligned to 64 bytes.
      assert.doesNotMatch(text, /store <.*align 128/);
    },
  },
  "longs are divided as doubles only while they are small and not negative": {
    kernel: `(global const long* a, global const long* b, global long* out) {
      int i = get_global_id(0); out[i] = i & 1 ? a[i] / b[i] : a[i] % b[i]; }`,
    ...SIGNED,
    out: [SIGNED.args.a.length, (i, { a, b }) => (i & 1 ? a[i] / (b[i] || 1n) : a[i] % (b[i] || 1n)), BigInt64Array],
    shows: dividesDoubles,
  },
  "unsigned longs are divided in a loop that lanes leave one by one": {
    kernel: `(global const ulong* a, global const ulong* b, global ulong* out) {
      int i = get_global_id(0);
      ulong x = a[i], y = b[i], total = 0;
      while (y) { ulong rest = x % y; total += x / y; x = y; y = rest; }
      out[i] = x + 3 * total; }`,
    ...UNSIGNED,
    out: [
      UNSIGNED.args.a.length,
      (i, { a, b }) => {
        const euclid = (x, y) => (y ? 3n * (x / y) + euclid(y, x % y) : x);
        return euclid(a[i], b[i]);
      },
      BigUint64Array,
    ],
    shows: dividesDoubles,
  },
});
