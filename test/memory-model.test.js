// Atomics, generic pointers and program-scope variables.
import assert from "node:assert/strict";
import { sequence, testAtEachTier } from "./support/tiers.js";

testAtEachTier(
  "OpenCL 1.x atomics",
  `kernel void k(global int* a, global ulong* b, global float* f, global int* tickets) {
    int i = get_global_id(0);
    local int count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tickets[atomic_inc(a)]++;
    atomic_sub(a + 1, i); atomic_min(a + 2, 5 - i); atomic_max((global uint*)a + 3, (uint)-i);
    atomic_or(a + 4, 1 << i % 20); atomic_xor(a + 5, i); atomic_and(a + 6, ~(1 << i % 4));
    for (int seen = 0, old; (old = atomic_cmpxchg(a + 7, seen, seen + 2)) != seen; seen = old) {}
    atom_add(b, 1UL << 33); atom_dec(b + 1); atomic_xchg(f, 2.5f);
    atomic_add(&count, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_add(a + 8, count);
  }`,
  (program) => {
    const args = {
      a: Int32Array.of(0, 0, 0, 0, 0, 0, -1, 0, 0),
      b: new BigUint64Array(2),
      f: new Float32Array(1),
      tickets: new Int32Array(1001),
    };
    program.kernel().runSync({ global: [1001], local: [77] }, args);
    assert.deepEqual([...args.a], [1001, -500500, -995, -1, 2 ** 20 - 1, 1000, -16, 2002, 3003]);
    assert.deepEqual([...args.b, ...args.f], [1001n << 33n, 2n ** 64n - 1001n, 2.5]);
    assert.deepEqual(args.tickets, new Int32Array(1001).fill(1));
  },
  { options: "" },
);

testAtEachTier(
  "C11 atomics",
  `kernel void k(global atomic_long* a, global atomic_float* f, global atomic_flag* flag, global int* winners) {
    long i = get_global_id(0);
    atomic_fetch_add_explicit(a, i << 32, memory_order_relaxed, memory_scope_device);
    atomic_fetch_min(a + 1, -i);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_all_devices);
    float seen = atomic_load_explicit(f, memory_order_acquire);
    while (!atomic_compare_exchange_weak(f, &seen, seen + 0.5f)) {}
    if (!atomic_flag_test_and_set(flag)) ++*winners;
    if (i == 3) atomic_store(a + 2, atomic_exchange(a + 3, 8) + 1);
  }`,
  (program) => {
    const args = {
      a: BigInt64Array.of(0n, 0n, 0n, 4n),
      f: new Float32Array(1),
      flag: new Int32Array(1),
      winners: new Int32Array(1),
    };
    program.kernel().runSync({ global: [1001] }, args);
    assert.deepEqual(
      Object.values(args).flatMap((array) => [...array]),
      [500500n << 32n, -1000n, 5n, 8n, 500.5, 1, 1],
    );
  },
);

testAtEachTier(
  "generic pointers",
  `global int variable;
  int where(int* p) { return *p * 1000 + !!to_global(p) * 100 + !!to_local(p) * 10 + !!to_private(p); }
  kernel void k(global int* out, global int* in, local int* given) {
    int i = get_global_id(0), own[40];
    local int declared[20];
    own[i] = 1, declared[i] = 2, given[i] = 3;
    int* all[] = {own + i, declared + i, given + i, in, &variable};
    out[i] = where(all[i % 5]) + (get_fence(all[1]) == CLK_LOCAL_MEM_FENCE ? 0 : 5);
  }`,
  (program) => {
    const out = new Int32Array(20);
    program.kernel().runSync({ global: [20], local: [20] }, { out, in: Int32Array.of(4), given: { length: 20 } });
    assert.deepEqual(
      [...out],
      sequence(20, (i) => [1001, 2010, 3010, 4100, 100][i % 5]),
    );
  },
);

testAtEachTier(
  "overloads on private and generic pointers",
  `__attribute__((overloadable)) int which(private int* p) { return 1; }
  __attribute__((overloadable)) int which(int* p) { return 2; }
  kernel void k(global int* out) { int own; *out = 10 * which(&own) + which(out); }`,
  (program) => {
    const out = new Int32Array(1);
    program.kernel().runSync({ global: [1] }, { out });
    assert.equal(out[0], 12);
  },
);

testAtEachTier(
  "program-scope variables",
  `global struct { char tag; double2 pair; global int* at; } record = {'x', (double2)(1.5, 2.5), 0};
  global int table[1000] = {1, 2, 3};
  global int* global cursor = &table[2];
  global int* constant fixed = &table[1];
  constant char* global name = "glass";
  kernel void change() { static global int runs = 10; *cursor++ += ++runs; record.pair *= 2; name++; }
  kernel void look(global int* out) {
    vstore8((int8)(*fixed, table[2], table[3], table[999], record.tag, record.pair.y, *name, cursor - table), 0, out);
  }`,
  (program) => {
    const look = () => {
      const out = new Int32Array(8);
      program.kernel("look").runSync({ global: [1] }, { out });
      return [...out];
    };
    assert.deepEqual(look(), [2, 3, 0, 0, 120, 2, 103, 2]);
    program.kernel("change").runSync({ global: [1] });
    program.kernel("change", { tier: "scalar" }).runSync({ global: [1] });
    assert.deepEqual(look(), [2, 14, 12, 0, 120, 10, 97, 4]);
  },
);
