// Work-group collectives. Each work-item leaves its value in local memory, and the first one combines them all in an
// order that depends only on the group's size, so a float result is the same at every tier.
#include "common.h"

// Local memory for a vector, and then for a value from each work-item, all of this size.
__attribute__((const)) local void* __glasscl_group_slots(uint bytes);

#define LANES 16
#define RESULT(T) (*(local T*)__glasscl_group_slots(sizeof(T)))
#define VALUES(T) (&RESULT(T) + LANES)
#define SYNCHRONISE() __glasscl_barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((uint)get_local_linear_id())

// The first work-item's part stays a call, so that it keeps its own vectors when the kernel is vectorised.
#define SERIAL static BUILTIN __attribute__((noinline))

// Moves the lanes of `x` up by N, and fills the gap from the top of `below`.
#define SHIFT(x, below, N) \
  __builtin_shufflevector(below, x, 16 - N, 17 - N, 18 - N, 19 - N, 20 - N, 21 - N, 22 - N, 23 - N, 24 - N, 25 - N, \
                          26 - N, 27 - N, 28 - N, 29 - N, 30 - N, 31 - N)

#define SCAN(NAME, T, OPERATION, IDENTITY, INCLUSIVE) \
  SERIAL void NAME(local T* values, uint count) { \
    T##16 identity = IDENTITY, before = identity; \
    uint item = 0; \
    for (; item + LANES <= count; item += LANES) { \
      T##16 x = *(local T##16*)(values + item); \
      x = OPERATION(SHIFT(x, identity, 1), x); \
      x = OPERATION(SHIFT(x, identity, 2), x); \
      x = OPERATION(SHIFT(x, identity, 4), x); \
      x = OPERATION(SHIFT(x, identity, 8), x); \
      T##16 after = OPERATION(before, x); \
      *(local T##16*)(values + item) = INCLUSIVE ? after : SHIFT(after, before, 1); \
      before = after.sf; \
    } \
    for (T last = before.s0; item < count; item++) { \
      T after = OPERATION(last, values[item]); \
      values[item] = INCLUSIVE ? after : last; \
      last = after; \
    } \
  } \
  BUILTIN T work_group_##NAME(T x) { \
    VALUES(T)[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM == 0) NAME(VALUES(T), group_size()); \
    SYNCHRONISE(); \
    return VALUES(T)[ITEM]; \
  }

#define COLLECTIVES(NAME, T, OPERATION, IDENTITY) \
  SCAN(scan_inclusive_##NAME, T, OPERATION, IDENTITY, true) \
  SCAN(scan_exclusive_##NAME, T, OPERATION, IDENTITY, false) \
  SERIAL T reduce_##NAME(const local T* values, uint count) { \
    T##16 parts = IDENTITY; \
    uint item = 0; \
    for (; item + 4 * LANES <= count; item += 4 * LANES) { \
      const local T##16* next = (const local T##16*)(values + item); \
      parts = OPERATION(parts, OPERATION(OPERATION(next[0], next[1]), OPERATION(next[2], next[3]))); \
    } \
    for (; item + LANES <= count; item += LANES) parts = OPERATION(parts, *(const local T##16*)(values + item)); \
    T##8 eight = OPERATION(parts.lo, parts.hi); \
    T##4 four = OPERATION(eight.lo, eight.hi); \
    T##2 two = OPERATION(four.lo, four.hi); \
    T all = OPERATION(two.lo, two.hi); \
    for (; item < count; item++) all = OPERATION(all, values[item]); \
    return all; \
  } \
  BUILTIN T work_group_reduce_##NAME(T x) { \
    VALUES(T)[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM == 0) RESULT(T) = reduce_##NAME(VALUES(T), group_size()); \
    SYNCHRONISE(); \
    return RESULT(T); \
  }

// The first barrier lets every work-item read the result of the collective before this one.
#define BROADCASTS(T) \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
    SYNCHRONISE(); \
    if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) RESULT(T) = value; \
    SYNCHRONISE(); \
    return RESULT(T); \
  } \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
  BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }

#define ADD(x, y) ((x) + (y))
#define TYPE(T, ADD, MIN, MAX, LEAST, GREATEST) \
  COLLECTIVES(add, T, ADD, 0) COLLECTIVES(min, T, MIN, GREATEST) COLLECTIVES(max, T, MAX, LEAST) BROADCASTS(T)

// Signed sums wrap.
#define WRAPPING_ADD(N, T, U) \
  static BUILTIN T##N wrapping_add(T##N x, T##N y) { return as_##T##N(as_##U##N(x) + as_##U##N(y)); }
#define INTEGER_TYPE(T, U) \
  EACH_WIDTH(WRAPPING_ADD, T, U) \
  TYPE(T, wrapping_add, __builtin_elementwise_min, __builtin_elementwise_max, LOWEST(T), HIGHEST(T))
INTEGER_TYPE(int, uint)
INTEGER_TYPE(uint, uint)
INTEGER_TYPE(long, ulong)
INTEGER_TYPE(ulong, ulong)

#define FLOAT_TYPE(T, S, U) \
  TYPE(T, ADD, __builtin_elementwise_minimumnum, __builtin_elementwise_maximumnum, (T)-INFINITY, (T)INFINITY)
EACH_FLOAT(FLOAT_TYPE)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
