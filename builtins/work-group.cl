// Work-group collectives. Each work-item leaves its value in local memory, and the first one combines them all in an
// order that depends only on the group's size, so a float result is the same at every tier.
#include "common.h"

// Local memory for one result, and then for a value from each work-item, all of this size.
__attribute__((const)) local void* __glasscl_group_slots(uint bytes);

#define RESULT(T) (*(local T*)__glasscl_group_slots(sizeof(T)))
#define VALUES(T) (&RESULT(T) + 1)
#define SYNCHRONISE() __glasscl_barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((uint)get_local_linear_id())

// Independent partial results hide the latency of each step.
#define PARTS 16

#define SCAN(NAME, T, OPERATION, IDENTITY, KEPT) \
  BUILTIN T NAME(T x) { \
    VALUES(T)[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM == 0) { \
      T before = IDENTITY; \
      for (uint item = 0; item < group_size(); item++) { \
        T after = OPERATION(before, VALUES(T)[item]); \
        VALUES(T)[item] = KEPT; \
        before = after; \
      } \
    } \
    SYNCHRONISE(); \
    return VALUES(T)[ITEM]; \
  }

#define COLLECTIVES(NAME, T, OPERATION, IDENTITY) \
  SCAN(work_group_scan_inclusive_##NAME, T, OPERATION, IDENTITY, after) \
  SCAN(work_group_scan_exclusive_##NAME, T, OPERATION, IDENTITY, before) \
  BUILTIN T work_group_reduce_##NAME(T x) { \
    VALUES(T)[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM == 0) { \
      T##16 parts = IDENTITY; \
      uint item = 0; \
      for (; item + PARTS <= group_size(); item += PARTS) parts = OPERATION(parts, vload16(0, VALUES(T) + item)); \
      T##8 eight = OPERATION(parts.lo, parts.hi); \
      T##4 four = OPERATION(eight.lo, eight.hi); \
      T##2 two = OPERATION(four.lo, four.hi); \
      T all = OPERATION(two.lo, two.hi); \
      for (; item < group_size(); item++) all = OPERATION(all, VALUES(T)[item]); \
      RESULT(T) = all; \
    } \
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
