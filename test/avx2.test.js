/** A small kernel for each way to make up for what only AVX-512 has, and for the mistakes that each invites. */
import assert from "node:assert/strict";
import { AVX2, filled, scrambled, sum, testTechniques } from "./support/techniques.js";

/** The final IR has all of `wanted` and none of `unwanted`. */
const has =
  (wanted, unwanted = []) =>
  ({ text }) =>
    assert.deepEqual(
      [wanted.filter((pattern) => !pattern.test(text)), unwanted.filter((pattern) => pattern.test(text))],
      [[], []],
    );
const GATHER = /call .*masked\.gather/;
const MASKED = /call .*masked\.(load|store)/;
const FENCE = /call .*arithmetic\.fence/;
const char = (x) => (x << 24) >> 24;

/** Ties, and the ends of each word. */
const LONGS = [0n, 1n, 2n ** 31n, 2n ** 32n, 2n ** 52n, 2n ** 53n, 2n ** 54n, 2n ** 62n + 2n ** 9n, 2n ** 63n].flatMap(
  (size) => [-2n, -1n, 0n, 1n, 2n, 3n].flatMap((step) => [size + step, -size - step]),
);

/** Reads records of `from` fields, and writes some fields of records of `to`. */
function records(type, Type, from, to, written, shows) {
  const stores = written.map((field) => `out[${to} * i + ${field}] = f${field % from} + f${(field + 1) % from};`);
  const fields = Array.from({ length: from }, (_, field) => `f${field} = in[${from} * i + ${field}]`);
  const value = (at, { in: values, field = at % to, first = Math.floor(at / to) * from }) =>
    written.includes(field) ? values[first + (field % from)] + values[first + ((field + 1) % from)] : 0;
  return {
    kernel: `(global const ${type}* in, global ${type}* out) {
      int i = get_global_id(0); ${type} ${fields.join(", ")}; ${stores.join(" ")} }`,
    block: "8x1x1",
    range: { global: [200] },
    args: { in: filled(Type, 200 * from, scrambled(65536)) },
    out: [199 * to + written.at(-1) + 1, value, Type],
    shows,
  };
}

testTechniques(
  {
    "a gather is scalar loads, in which idle lanes borrow a running one's index": {
      kernel: `(global const short* in, global const int* at, global int* out) {
        int i = get_global_id(0); if (at[i] < 100) out[i] = in[at[i] + 200]; }`,
      block: "8x1x1",
      range: { global: [203] },
      args: {
        in: filled(Int16Array, 300, scrambled(9999)),
        at: filled(Int32Array, 203, (i) => (i % 3 === 0 || i % 50 > 30 ? 2 ** 28 : scrambled(300)(i) - 200)),
      },
      out: [203, (i, { in: values, at }) => values[at[i] + 200] ?? 0],
      shows: has([/extractelement <4 x i64>/, /cttz/], [GATHER]),
    },
    "a scatter of all lanes is scalar stores": {
      kernel: "(global const ushort* to, global int* out) { int i = get_global_id(0); out[to[i]] = i; }",
      block: "8x1x1",
      range: { global: [200] },
      args: { to: filled(Uint16Array, 200, (i) => (i * 7) % 200) },
      out: [200, (i, { to }) => to.indexOf(i)],
      shows: has([/store i32/], [/call .*masked\.scatter/]),
    },
    "indices whose upper bits are known are still parted from their neighbours": {
      kernel: `(global int* out, int start, int n) {
        int x = get_global_id(0), item = get_local_id(1) * 32 + get_local_id(0);
        local int shared[1024];
        shared[item] = 3 * item;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(1) * 64 + x] = shared[(item + x + start) % n]; }`,
      block: "8x4x1",
      range: { global: [64, 32], local: [32, 32] },
      args: { start: 31, n: 1024 },
      out: [64 * 32, (i) => 3 * (((i >> 6) * 32 + (i % 32) + (i % 64) + 31) % 1024)],
      shows: has([FENCE], [GATHER]),
    },
    "a record for each lane is transposed within the halves of registers": {
      kernel: `(global const int* in, global const int* at, global int* out) {
        int i = get_global_id(0); global const int* p = in + 3 * at[i]; if (at[i] < 99) out[i] = p[0] + 3 * p[1] + 5 * p[2]; }`,
      block: "8x1x1",
      range: { global: [203] },
      args: { in: filled(Int32Array, 3 * 99, scrambled(999)), at: filled(Int32Array, 203, (i) => (i * 7) % 120) },
      out: [203, (i, { in: v, at }) => (at[i] < 99 ? sum(3, (k) => (2 * k + 1) * v[3 * at[i] + k]) : 0)],
      shows: has([/load <3 x i32>/, /<i32 0, i32 8, i32 1, i32 9, i32 4, i32 12, i32 5, i32 13>/]),
    },
    "records of floats are read and written in halves": records(
      "float",
      Float32Array,
      4,
      3,
      [0, 1, 2],
      has([/load <4 x float>/, /store <4 x float>/], [/load <8 x float>/]),
    ),
    "so are doubles": records("double", Float64Array, 3, 2, [0, 1], has([/load <2 x double>/, /store <2 x double>/])),
    "so are bytes": records("uchar", Uint8Array, 3, 5, [0, 1, 2, 3, 4], has([/shufflevector <32 x i8>/], [MASKED])),
    "shorts with gaps between them are stored in pieces": records(
      "ushort",
      Uint16Array,
      3,
      5,
      [0, 1, 3],
      has([/store i32/, /store i16/], [MASKED]),
    ),
    "masked bytes are loaded whole within a page, and one by one at its edge": {
      kernel: `(global const uchar* in, global uchar* out, global const int* skips) {
        int i = get_global_id(0); if (!skips[i]) out[i] = in[i] + 1; }`,
      block: "8x1x1",
      range: { global: [4224] },
      args: {
        in: filled(Uint8Array, 4203, scrambled(256)),
        skips: filled(Int32Array, 4224, (i) => Number(i >= 4203 || i % 29 === 0)),
      },
      out: [4203, (i, { in: bytes, skips }) => (skips[i] ? 0 : bytes[i] + 1), Uint8Array],
      shows: has([/and i32 \S+, 4095/, /cttz/], [MASKED]),
    },
    "chars stay in wide lanes through selects and a loop": {
      kernel: `(global const char* in, global int* out, global const int* n) {
        int i = get_global_id(0); char a = in[i]; uchar b = i;
        for (int k = 0; k < n[0]; k++) {
          char c = in[i + k];
          a = a < c ? a * 3 + (c >> 2) : (char)abs(a) - max(c, (char)-9);
          b = b > (uchar)a ? sub_sat(b, (uchar)c) : (b >> 1) + min(b, (uchar)c);
        }
        out[i] = a * 1000 + b; }`,
      block: "8x1x1",
      range: { global: [512] },
      args: { in: filled(Int8Array, 512 + 8, scrambled(256)), n: Int32Array.of(9) },
      out: [
        512,
        (i, { in: values, n: [n] }) => {
          let [a, b] = [values[i], i & 255];
          for (const c of values.subarray(i, i + n)) {
            a = char(a < c ? a * 3 + (c >> 2) : Math.abs(a) - Math.max(c, -9));
            b = (b > (a & 255) ? Math.max(0, b - (c & 255)) : (b >> 1) + Math.min(b, c & 255)) & 255;
          }
          return a * 1000 + b;
        },
      ],
      shows: has([/phi <8 x i32>/], [/phi <8 x i8>/, /select <8 x i1> \S+, <8 x i8>/]),
    },
    "a constant that only the linker knows is widened too": {
      prelude: "constant int table[2] = {1, 2};\n",
      kernel: `(global const int* in, global int* out, global const int* n) {
        int i = get_global_id(0); uchar a = (size_t)table;
        for (int k = 0; k < n[0]; k++) a = in[i + k] & 1 ? a + (uchar)in[i + k] : a;
        out[i] = a & 3; }`,
      block: "8x1x1",
      range: { global: [64] },
      args: { in: filled(Int32Array, 72, scrambled(256)), n: Int32Array.of(9) },
      out: [64, (i, { in: v, n: [n] }) => sum(n, (k) => (v[i + k] & 1) * v[i + k]) & 3],
      shows: has([/ptrtoint \(/], [/phi <8 x i8>/]),
    },
    "a mask crosses a barrier and a loop in whole lanes": {
      kernel: `(global const int* in, global int* out) {
        int x = get_local_id(0), i = get_global_id(0), v = in[i];
        local int shared[40];
        bool isOdd = v * v % 7 & 1;
        shared[x] = isOdd ? v : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int steps = 0;
        for (int rest = shared[39 - x]; rest; rest >>= 1) steps++;
        out[i] = isOdd ? steps : -steps; }`,
      block: "8x1x1",
      range: { global: [120], local: [40] },
      args: { in: filled(Int32Array, 120, scrambled(999)) },
      out: [
        120,
        (i, { in: v, isOdd = (at) => (v[at] ** 2 % 7) & 1, other = i + 39 - 2 * (i % 40) }) =>
          (isOdd(i) ? 1 : -1) * (isOdd(other) ? 32 - Math.clz32(v[other]) : 0),
      ],
      shows: has([/sext <8 x i1>/], [/(phi|load|store) <8 x i1>/]),
    },
    "longs become doubles a vector at a time, and are rounded once": {
      kernel: "(global const long* in, global double* out) { int i = get_global_id(0); out[i] = in[i]; }",
      block: "8x1x1",
      range: { global: [LONGS.length] },
      args: { in: filled(BigInt64Array, LONGS.length, (i) => LONGS[i]) },
      out: [LONGS.length, (i, { in: values }) => Number(values[i]), Float64Array],
      shows: has([/fadd <8 x double>/], [/sitofp <8 x i64>/]),
    },
    "relaxed arithmetic cannot reach into that conversion": {
      options: "-cl-fast-relaxed-math",
      kernel: `(global const long* in, global double* out) {
        int i = get_global_id(0); out[i] = (double)(in[i] & 0xffff) + 0.25; }`,
      block: "8x1x1",
      range: { global: [64] },
      args: { in: filled(BigInt64Array, 64, (i) => BigInt(i) * 99991n) },
      out: [64, (i) => ((i * 99991) & 0xffff) + 0.25, Float64Array],
      shows: has([], [/itofp .*<8 x i64>/]),
    },
    "longs that keep their own vectors are converted alike": {
      kernel: `(global const long16* in, global double16* out) {
        int i = get_global_id(1) * 2 + get_global_id(0); out[i] = convert_double16(in[i] ^ in[i] >> 62); }`,
      block: "1x1x2",
      range: { global: [2, 3] },
      args: { in: filled(BigInt64Array, 96, (i) => LONGS.at(-1 - i)) },
      out: [96, (i, { in: values }) => Number(values[i] ^ (values[i] >> 62n)), Float64Array],
      shows: has([/fadd <16 x double>/], [/sitofp <16 x i64>/]),
    },
    "pointers are gathered, and stored under a mask": {
      kernel: `(global const int* in, global const int* at, global int* out) {
        int i = get_global_id(0);
        global const int* places[32];
        for (int k = 0; k < 32; k++) places[k] = in + k;
        if (at[i] & 1) places[at[0]] = at + i;
        out[i] = *places[at[i]]; }`,
      block: "8x1x1",
      range: { global: [100] },
      args: { in: filled(Int32Array, 32, (i) => 100 + i), at: filled(Int32Array, 100, (i) => (7 + i * i) % 32) },
      out: [100, (i, { at }) => (at[i] === 7 ? 7 : 100 + at[i])],
      shows: has([/insertelement <8 x ptr/], [GATHER]),
    },
    "a conversion's test goes, though constants were folded into its arms": {
      kernel: "(global const float* in, global int* out) { int i = get_global_id(0); out[i] = ((int)in[i] >> 2) + 1; }",
      block: "8x1x1",
      range: { global: [64] },
      args: { in: filled(Float32Array, 64, (i) => [Number.NaN, 3e9, -3e9][i % 9] ?? (i - 30) * 7.5) },
      out: [64, (i, { in: { [i]: x } }) => ((Math.abs(x) < 2 ** 31 ? x : -(2 ** 31)) >> 2) + 1],
      shows: has([/call .*cvtt\.ps2dq/], [/select <8 x i1>/]),
    },
    "a group in lockstep shuffles its local memory without testing for an empty mask": {
      kernel: `(global const int* in, global int* out) {
        int x = get_local_id(0), i = get_global_id(0), v = in[i];
        local int shared[8];
        shared[x] = -1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (v & 1) shared[7 - x] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[x]; }`,
      block: "8x1x1",
      range: { global: [64], local: [8] },
      args: { in: filled(Int32Array, 64, (i) => (i < 8 ? 0 : scrambled(999)(i))) },
      out: [64, (i, { in: { [i ^ 7]: v } }) => (v & 1 ? v : -1)],
      shows: has([/select <8 x i1>/], [/bitcast <8 x i1>/]),
    },
    "it gathers and scatters there too, though no item runs and their indices are wild": {
      kernel: `(global const int* in, global int* out) {
        int x = get_local_id(0), i = get_global_id(0), v = in[i];
        local int shared[16], other[16];
        shared[x] = i; other[x] = -1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (v < 16) other[v] = shared[15 - v];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (v < 16) shared[15 - x] = other[x];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[x]; }`,
      block: "8x2x1",
      range: { global: [64], local: [16] },
      args: { in: filled(Int32Array, 64, (i) => (i < 16 || i % 5 === 0 ? 2 ** 28 + i : (i * 3) % 16)) },
      out: [
        64,
        (i, { in: v, x = i % 16, first = i - x }) => {
          if (v[first + 15 - x] >= 16) return i;
          return v.subarray(first, first + 16).includes(15 - x) ? i : -1;
        },
      ],
      shows: ({ artifact }) => assert.ok(artifact.frames.every(({ each }) => !each)),
    },
    "a group in lockstep stores only the last values of its local memory": {
      kernel: `(global const int* in, global int* out) {
        int x = get_local_id(0), i = get_global_id(0);
        local int shared[16];
        shared[x] = in[i];
        for (int step = 1; step < 16; step *= 2) {
          barrier(CLK_LOCAL_MEM_FENCE);
          int other = shared[x ^ step];
          barrier(CLK_LOCAL_MEM_FENCE);
          shared[x] += other + in[step * 64 + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[in[i] & 15]; }`,
      block: "8x2x1",
      range: { global: [64], local: [16] },
      args: { in: filled(Int32Array, 9 * 64, scrambled(999)) },
      out: [
        64,
        (item, { in: v, i = (item & ~15) + (v[item] & 15) }) =>
          sum(16, (k) => v[i ^ k] + sum(4, (bit) => (k % (2 << bit) ? 0 : v[(64 << bit) + (i ^ k)]))),
      ],
      shows: ({ text }) => assert.ok((text.match(/store .*addrspace\(3\)/g) ?? []).length <= 2),
    },
    "six rows run together, though their first is no multiple of four": {
      kernel: `(global const int* in, global int* out) {
        int x = get_global_id(0), y = get_global_id(1), own[3] = {x, y, 7};
        out[y * 35 + x] = in[y / 2 * 35 + x] + in[y % 4 * 35 + x] + in[(y ^ 1) / 4] + own[in[x] % 3]; }`,
      block: "8x2x6",
      range: { global: [35, 27] },
      args: { in: filled(Int32Array, 35 * 14, scrambled(999)) },
      out: [
        35 * 27,
        (i, { in: v, x = i % 35, y = Math.floor(i / 35) }) =>
          v[(y >> 1) * 35 + x] + v[(y % 4) * 35 + x] + v[y >> 2] + [x, y, 7][v[x] % 3],
      ],
    },
  },
  AVX2,
);
