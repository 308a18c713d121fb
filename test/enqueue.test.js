// Device-side enqueue.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compileSync } from "../dist/index.js";
import { sequence, testAtEachTier } from "./support/tiers.js";

testAtEachTier(
  "a child has its captured values, its range and its local memory",
  `kernel void k(global int* out, queue_t queue) {
    int parent = get_global_id(0);
    float3 scale = (float3)(1, 10, 100);
    size_t offset[] = {0, 2 * parent}, items[] = {4, 2}, group[] = {4, 1};
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_2D(offset, items, group), ^(local void* a, local void* b) {
      local int *ids = a, *parents = b;
      ids[get_local_id(0)] = get_global_id(0), parents[get_local_id(0)] = parent;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(1) * 4 + get_global_id(0)] = ids[3 - get_local_id(0)] + parents[0] * scale.z;
    }, 16u, 16u);
  }`,
  async (program) => {
    const out = new Int32Array(8 * 20);
    await program.kernel().run({ global: [20] }, { out, queue: "default" });
    assert.deepEqual(
      [...out],
      sequence(out.length, (i) => 3 - (i % 4) + 100 * (i >> 3)),
    );
  },
);

testAtEachTier(
  "thousands of children of every shape each run once, and so do theirs",
  `kernel void k(global int* out) {
    int parent = get_global_id(0);
    size_t offset[] = {parent % 3, 0}, items[] = {parent % 37, 1 + parent % 2};
    global int* row = out + 4 * parent;
    enqueue_kernel(get_default_queue(), 0, parent % 2 ? ndrange_2D(items) : ndrange_1D(*offset, *items, 5), ^{
      atomic_add(row, get_global_id(0) + 100 * get_work_dim());
      if (get_global_linear_id() == 0) enqueue_kernel(get_default_queue(), 0, ndrange_1D(2), ^{ atomic_inc(row + 1); });
    });
    uint size = 4 + parent / 2500 * 4;
    enqueue_kernel(get_default_queue(), 0, ndrange_1D(size, size), ^(local void* room) {
      ((local int*)room)[get_local_id(0)] = parent + get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0) row[2] = ((local int*)room)[size - 1];
    }, 4 * size);
  }`,
  (program) => {
    const out = new Int32Array(4 * 5000);
    program.kernel().runSync({ global: [5000] }, { out });
    const expected = sequence(5000).flatMap((parent) => {
      const [width, rows] = [parent % 37, 1 + (parent % 2)];
      const each = (width * (width - 1)) / 2 + width * (100 * rows + (rows === 1 ? parent % 3 : 0));
      return [each * rows, width > 0 ? 2 : 0, parent + (parent < 2500 ? 3 : 7), 0];
    });
    assert.deepEqual([...out], expected);
  },
);

testAtEachTier(
  "events order children, and wait for grandchildren",
  `#define SAY(text) ndrange_1D(1), ^{ printf(text); }
  kernel void k(global ulong* times) {
    queue_t queue = get_default_queue();
    clk_event_t gate = create_user_event(), failed = create_user_event(), first, marker;
    enqueue_kernel(queue, 0, ndrange_1D(1), 1, &gate, &first, ^{
      printf("first ");
      enqueue_kernel(get_default_queue(), 0, SAY("grandchild "));
    });
    enqueue_marker(queue, 1, &first, &marker);
    enqueue_kernel(queue, 0, ndrange_1D(1), 1, &marker, 0, ^{ printf("last"); });
    enqueue_kernel(queue, 0, ndrange_1D(1), 1, &failed, 0, ^{ printf("never"); });
    enqueue_kernel(queue, 0, ndrange_1D(1), ^{ printf("gate "); set_user_event_status(gate, CL_COMPLETE); });
    set_user_event_status(failed, -1);
    capture_event_profiling_info(first, CLK_PROFILING_COMMAND_EXEC_TIME, times);
    release_event(first);
    printf("parent ");
  }`,
  (program) => {
    const times = new BigUint64Array(2);
    program.kernel().runSync({ global: [1] }, { times });
    assert.equal(program.printed, "parent gate first grandchild last");
    assert.ok(0n < times[0] && times[0] < times[1]);
  },
);

testAtEachTier(
  "a kernel enqueues itself",
  `global int depth;
  kernel void halve(global int* values, int count) {
    int i = get_global_id(0);
    values[i] += values[i + count];
    if (i > 0) return;
    values[64] = ++depth;
    if (count > 1) enqueue_kernel(get_default_queue(), 0, ndrange_1D(count / 2), ^{ halve(values, count / 2); });
  }`,
  (program) => {
    const values = Int32Array.from(sequence(65));
    program.kernel().runSync({ global: [32] }, { values, count: 32 });
    assert.deepEqual([values[0], values[64]], [2016, 6]);
  },
);

test("failures and queries", () => {
  const source = `kernel void k(global int* out) {
    void (^block)(void) = ^{ out[0] = 0; };
    queue_t queue = get_default_queue(), none = CLK_NULL_QUEUE;
    clk_event_t invalid = CLK_NULL_EVENT;
    out[0] = enqueue_kernel(none, 0, ndrange_1D(1), block);
    out[1] = enqueue_kernel(queue, 0, ndrange_1D(1 << 20, 1 << 20), block);
    out[2] = enqueue_kernel(queue, 0, ndrange_1D(1), 1, &invalid, 0, block);
    out[3] = enqueue_kernel(queue, 0, ndrange_1D(1), ^(local void* p) {}, 0u);
    out[4] = get_kernel_work_group_size(block);
    out[5] = get_kernel_preferred_work_group_size_multiple(block);
    out[6] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(80, 40), block);
    out[7] = get_kernel_max_sub_group_size_for_ndrange(ndrange_1D(80, 40), block);
  }`;
  for (const [options, codes] of Object.entries({ "-g": [-102, -160, -57, -51], "": [-101, -101, -101, -101] })) {
    const out = new Int32Array(8);
    compileSync(source, { options: `-cl-std=CL2.0 ${options}` })
      .kernel()
      .runSync({ global: [1] }, { out });
    assert.deepEqual([...out], [...codes, 8192, 16, 3, 16]);
  }
});

test("work that can never start, or never ends, is an error", () => {
  const program = compileSync(
    `kernel void stuck() {
      clk_event_t never = create_user_event();
      enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), 1, &never, 0, ^{});
    }
    kernel void endless() { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ endless(); }); }`,
    { options: "-cl-std=CL2.0" },
  );
  assert.throws(() => program.kernel("stuck").runSync({ global: [1] }), /waits for an event that is never set/);
  assert.throws(() => program.kernel("endless").runSync({ global: [1] }, {}, { timeout: 0.2 }), {
    name: "KernelError",
  });
});
