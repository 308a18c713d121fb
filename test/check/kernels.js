/**
 * Kernels for the checker. A line that must have findings ends in `FAULT` and their kinds, and no other line may have
 * any. `says` are parts of the report. A number in `args` under a buffer's name is its length.
 */
const CL3 = "-cl-std=CL3.0";

export const KERNELS = {
  "accesses are judged against the object that the pointer came from": {
    global: [4],
    args: { a: 8, b: 8, none: null, scratch: { length: 4 }, far: 2 ** 40 },
    source: `
      constant int table[3] = {1, 2, 3};
      typedef struct { global int* data; int size; } View;
      int get(View view, int at) {
        return view.data[at]; // FAULT out-of-bounds
      }
      int lookUp(int at) {
        return table[at]; // FAULT out-of-bounds
      }
      kernel void k(global int* a, global int* b, global int* none, local int* scratch, long far) {
        int i = get_global_id(0), own[4] = {0}, sum = 0;
        local int tile[4][5];
        a[i + (b - a)] = 1; // FAULT out-of-bounds
        sum += a[far]; // FAULT out-of-bounds
        sum += (i & 1 ? a : b + 8)[-1]; // FAULT out-of-bounds
        own[4] = 1; // FAULT out-of-bounds
        a[i - 1]; // FAULT out-of-bounds
        tile[i + 1][0] = i; // FAULT out-of-bounds
        scratch[i + 1] = i; // FAULT out-of-bounds
        sum += lookUp(3) + get((View){b, 8}, b - a ? a - b : 0);
        sum += *(global int*)((global char*)a + 2); // FAULT misaligned
        sum += *(global int*)((ulong)a + 32); // FAULT out-of-bounds
        sum += vload4(0, a + 1).x + vload3(0, a + 5).x;
        sum += vload4(1, a + 1).x; // FAULT out-of-bounds
        sum += none[i]; // FAULT null-pointer
        sum += *(i == 9 ? a : 0); // FAULT null-pointer
        atomic_inc(a + 8); // FAULT out-of-bounds
        sincos(1.0f, (global float*)a + 8); // FAULT out-of-bounds
        for (global int* p = a + i; p <= a + 8; p += 4) sum += *p; // FAULT out-of-bounds
        b[i] = sum;
      }`,
    says: [
      "at tile[4][0] is out of bounds: tile has 4 x 5 elements",
      "at a[-1]",
      "in get, called from k",
      "byte 2 of a[0]",
    ],
    leaves: { a: [0, 0, 0, 0, 0, 0, 0, 0] },
  },

  "pointers in memory, program variables and generic pointers are followed": {
    options: CL3,
    global: [2],
    args: { a: 4, b: 4, pick: 1 },
    source: `
      global int counts[2], after[2];
      constant char* constant names[] = {"a", "bc"};
      void set(int* p, int at) {
        p[at] = 1; // FAULT out-of-bounds
      }
      kernel void k(global int* a, global int* b, int pick) {
        int i = get_global_id(0), own[2];
        local int shared[2];
        int* all[3] = {a, own, shared};
        for (int n = 0; n < 3; n++) all[n*pick][i] = names[pick][i];
        b[i] = own[i] + shared[i] + after[i] + (after + 2)[-1];
        all[pick - 1][1 << 28] = 1; // FAULT out-of-bounds
        set(i ? (int*)own : (int*)counts, 2);
        counts[i + 1] = 1; // FAULT out-of-bounds
        char bytes[40];
        *(float4*)(((size_t)bytes + 15) & -16) = 0;
      }`,
    says: ["at counts[2] is out of bounds", "which is in no buffer or variable"],
  },

  "races are found within a group and between groups, as far as barriers' flags allow": {
    global: [8],
    local: [4],
    args: { a: 8, b: 8, c: 1, same: 1, bytes: 8, out: 8 },
    source: `
      kernel void k(global int* a, global int* b, global int* c, global int* same, global char* bytes, global int* out) {
        local int slots[4], total;
        int i = get_global_id(0), lane = get_local_id(0), sum = 0;
        a[i] = slots[lane] = i; // FAULT race
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += a[i ^ 1] + slots[lane ^ 1];
        b[i] = i; // FAULT race
        barrier(CLK_GLOBAL_MEM_FENCE);
        sum += b[i ^ 1];
        sum += b[i ^ 4];
        if (lane == 3) slots[3] = 0; // FAULT race
        *c = i; // FAULT race
        *same = 7;
        bytes[i] = i;
        if (lane == 0) total = 0;
        atomic_inc(&total); // FAULT race
        out[i] = sum;
      }`,
    says: ["its flags lack CLK_GLOBAL_MEM_FENCE", "its flags lack CLK_LOCAL_MEM_FENCE", "in different work-groups"],
  },

  "equal writes are reported on request": {
    global: [4],
    args: { a: 1 },
    settings: { uniformWrites: true },
    source: `
      kernel void k(global int* a) {
        *a = 7; // FAULT race
      }`,
  },

  "one buffer under two names races with itself": {
    global: [4],
    args: { to: 5, from: { same: "to" } },
    source: `
      kernel void k(global int* to, global const int* from) {
        to[get_global_id(0)] = from[get_global_id(0) + 1]; // FAULT race
      }`,
  },

  "atomics race only outside their scopes, and order what they release": {
    options: CL3,
    global: [8],
    local: [4],
    args: { wide: 1, narrow: 1, lock: 2, data: 3, sum: 1, parts: 2, out: 1 },
    source: `
      #define RELAXED memory_order_relaxed
      kernel void k(global atomic_int* wide, global atomic_int* narrow, global atomic_int* lock, global int* data,
                    volatile global float* sum, global int* parts, global int* out) {
        local int isLast;
        atomic_fetch_add_explicit(narrow, 1, RELAXED, memory_scope_work_group); // FAULT race

        while (atomic_exchange_explicit(lock, 1, memory_order_acquire)) {}
        data[0]++;
        atomic_store_explicit(lock, 0, memory_order_release);

        while (atomic_exchange_explicit(lock + 1, 1, RELAXED)) {}
        data[1]++; // FAULT race
        atomic_store_explicit(lock + 1, 0, RELAXED);

        union { uint bits; float value; } old, new;
        do {
          old.value = *sum;
          new.value = old.value + 1;
        } while (atomic_cmpxchg((volatile global uint*)sum, old.bits, new.bits) != old.bits);

        if (get_local_id(0) == 3) {
          parts[get_group_id(0)] = 1;
          mem_fence(CLK_GLOBAL_MEM_FENCE);
          isLast = atomic_inc((global int*)wide) == get_num_groups(0) - 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (isLast && get_local_id(0) == 0) *out = parts[0] + parts[1];
      }`,
    says: ["the scope of one does not include"],
    leaves: { data: [8, 8, 0], sum: [8], out: [2] },
  },

  "a sub-group's barrier orders only that sub-group": {
    options: CL3,
    global: [32],
    local: [32],
    args: { out: 32 },
    source: `
      kernel void k(global float4* out) {
        local float4 near[32];
        local int far[32], same;
        int lane = get_local_id(0), unset;
        near[lane] = lane, same = 5;
        far[lane] = lane; // FAULT race
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (get_sub_group_local_id() == 0) unset = 1;
        out[lane] = near[lane ^ 1] + far[lane ^ 16] + sub_group_broadcast(unset, 0);
      }`,
  },

  "every work-item must reach the same barrier": {
    options: CL3,
    global: [12],
    local: [4],
    args: { out: 12 },
    source: `
      kernel void k(global int* out) {
        int lane = get_local_id(0), group = get_group_id(0);
        if (group == 0) for (int n = 0; n <= lane; n++) barrier(0); // FAULT divergence
        if (group == 1 && lane < 2) barrier(0);
        else if (group == 1) barrier(0); // FAULT divergence
        if (group == 2 && lane > 0) out[lane] = work_group_reduce_add(1); // FAULT divergence
      }`,
    says: ["another ends without reaching it", "another is at this barrier instead"],
  },

  "uninitialised values are reported where they reach an output, an address or a branch": {
    global: [1],
    args: { out: 8, items: 1, no: 0 },
    source: `
      typedef struct { char tag; int value; } Item;
      int sometimes(int yes) {
        if (yes) return 1;
      }
      kernel void k(global float* out, global Item* items, int no) {
        int plain, copy, array[4];
        local int count;
        Item item;
        if (no) plain = 1;
        copy = plain * 2;
        out[0] = exp((float)copy); // FAULT uninitialized
        array[0] = 1;
        out[array[no + 1]] = 1; // FAULT uninitialized
        if (array[3] > 1) out[1] = 1; // FAULT uninitialized
        out[2] = sometimes(no); // FAULT uninitialized
        item.tag = 1;
        *items = item; // FAULT uninitialized
        out[3] = atomic_inc(&count); // FAULT uninitialized
        for (int n = 0; n < 2; n++) {
          int fresh;
          if (n == 0) fresh = 1;
          out[4] = fresh; // FAULT uninitialized
        }
        if (no == 5) printf("%d", no);
        printf("%.0d", plain); // FAULT uninitialized
      }`,
    says: ["it comes from plain, which has not been given a value", "it comes from array[1]", "from byte 4 of item,"],
  },

  "padding, unused lanes and masked bits raise no alarm": {
    global: [2],
    args: { items: 2, vectors: 4, triples: 2, shared: 1, out: 2 },
    source: `
      typedef struct { char tag; float3 at; union { char small; long large; } either; int pad0; } Item;
      Item make(int i) {
        Item item;
        item.tag = i, item.at = i, item.either.small = 1;
        return item;
      }
      kernel void k(global Item* items, global float4* vectors, global float3* triples, global int4* shared,
                    global int* out) {
        int i = get_global_id(0);
        local Item staged[2];
        staged[i] = make(i);
        items[i] = staged[i];
        float4 part, other;
        part.xy = 1;
        vectors[i] = exp(part) * 2;
        float3 triple;
        triple.x = triple.y = triple.z = 1;
        triples[i] = triple;
        if (i) shared->x = shared->z;
        else shared->yw = 1;
        uint word;
        for (int byte = 0; byte < 4; byte++) word = (word & ~(0xff << 8 * byte)) | byte << 8 * byte;
        float whole, chosen = select(other.x, 1.0f, i + 1) + shuffle(part, (uint2)(1, 0)).y + fract(1.5f, &whole);
        out[i] = word + chosen + whole + (i > 5 ? other.y : 1);
      }`,
  },

  "async copies must agree, stay in bounds, and be waited for": {
    global: [16],
    local: [4],
    args: { in: 8, out: 16 },
    source: `
      kernel void k(global const int* in, global int* out) {
        local int tile[8];
        int lane = get_local_id(0), group = get_group_id(0), early = 0;
        event_t event = async_work_group_copy(tile, in, 4, 0);
        event = async_work_group_strided_copy(tile + 4, in, 4, 2, event); // FAULT race
        if (group == 0) early = tile[4 + lane];
        wait_group_events(1, &event);
        out[get_global_id(0)] = tile[7 - lane] + early;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (group == 1) event = async_work_group_copy(tile, in + 1, 8, 0); // FAULT out-of-bounds
        if (group == 2) event = async_work_group_copy(tile, in, lane + 1, 0); // FAULT async-copy
        if (group < 3) wait_group_events(1, &event);
        else async_work_group_copy(tile, in, 4, 0); // FAULT async-copy
      }`,
    says: ["ends without waiting", "with the same arguments"],
  },

  "image coordinates must be inside, unless a sampler says what lies outside": {
    global: [4],
    args: { in: { image: { width: 4, height: 2 } }, out: { image: { width: 4, height: 2 } } },
    source: `
      kernel void k(read_only image2d_t in, write_only image2d_t out) {
        int x = get_global_id(0);
        const sampler_t clamps = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, bare = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
        float4 sum = read_imagef(in, clamps, (int2)(x - 9, 0)) + read_imagef(in, bare, (float2)(x + 0.5f, 1));
        sum += read_imagef(in, bare, (int2)(x + 1, 0)); // FAULT image-coordinates
        sum += read_imagef(in, (int2)(x, -1)); // FAULT image-coordinates
        write_imagef(out, (int2)(x, 1), sum);
        write_imagef(out, (int2)(x, 2), sum); // FAULT image-coordinates
      }`,
    says: ["read at (4, 0) is outside the image in, of 4 x 2 pixels"],
  },

  "enqueued blocks are checked too": {
    options: CL3,
    global: [1],
    args: { out: 4 },
    source: `
      kernel void k(global int* out) {
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(5), ^{
          out[get_global_id(0)] = 1; // FAULT out-of-bounds
        });
      }`,
    leaves: { out: [1, 1, 1, 1] },
  },

  "a comment silences a deliberate race, and nothing else": {
    global: [4],
    args: { a: 2 },
    source: `
      kernel void k(global int* a) {
        a[0] = get_global_id(0); // glasscl-ignore: race
        /* Any one may win. glasscl-ignore: uninitialized, race */
        a[1] = get_global_id(0);
        a[2] = 0; /* glasscl-ignore: race */ // FAULT out-of-bounds
      }`,
  },

  "a kernel with hundreds of accesses is checked like any other": {
    global: [2],
    args: { a: 810, out: 2 },
    source: `
      kernel void k(global const float* a, global float* out) {
        float sum = 0;
        ${Array.from({ length: 810 }, (_, index) => `sum += a[${index}] + 1;`).join(" ")}
        out[get_global_id(0)] = sum + a[810]; // FAULT out-of-bounds
      }`,
    leaves: { out: [810, 810] },
  },

  "quick runs only the first group and the last": {
    global: [4],
    local: [1],
    args: { a: 4 },
    settings: { quick: true },
    source: "kernel void k(global int* a) { a[get_global_id(0)] = 1; }",
    leaves: { a: [1, 0, 0, 1] },
  },
};
