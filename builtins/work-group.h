// What the CPU's and the GPU's work-group collectives share: their local memory, and how a vector's lanes are combined.
#pragma once
#include "common.h"

// Local memory for a vector, and then for a value from each work-item, all of this size.
__attribute__((const)) local void* __glasscl_group_slots(uint bytes);

#define LANES 16
#define RESULT(T) (*(local T*)__glasscl_group_slots(sizeof(T)))
#define VALUES(T) (&RESULT(T) + LANES)
#define SYNCHRONISE() __glasscl_barrier(CLK_LOCAL_MEM_FENCE)
#define ITEM ((uint)get_local_linear_id())

// Moves the lanes of `x` up by N, and fills the gap from the top of `below`.
#define SHIFT(x, below, N) \
  __builtin_shufflevector(below, x, 16 - N, 17 - N, 18 - N, 19 - N, 20 - N, 21 - N, 22 - N, 23 - N, 24 - N, 25 - N, \
                          26 - N, 27 - N, 28 - N, 29 - N, 30 - N, 31 - N)

#define SCAN_LANES(x, OPERATION, identity) \
  x = OPERATION(SHIFT(x, identity, 1), x); \
  x = OPERATION(SHIFT(x, identity, 2), x); \
  x = OPERATION(SHIFT(x, identity, 4), x); \
  x = OPERATION(SHIFT(x, identity, 8), x)

// Declares `result`.
#define REDUCE_LANES(result, x, T, OPERATION) \
  T##8 eight = OPERATION(x.lo, x.hi); \
  T##4 four = OPERATION(eight.lo, eight.hi); \
  T##2 two = OPERATION(four.lo, four.hi); \
  T result = OPERATION(two.lo, two.hi)

// Signed sums wrap.
#define WRAPPING_ADD(N, T, U) \
  static inline BUILTIN T##N wrapping_add(T##N x, T##N y) { return as_##T##N(as_##U##N(x) + as_##U##N(y)); }
#define EACH_WIDE_INTEGER(DEFINE) DEFINE(int, uint) DEFINE(uint, uint) DEFINE(long, ulong) DEFINE(ulong, ulong)
#define WRAPPING_ADDS(T, U) EACH_WIDTH(WRAPPING_ADD, T, U)
EACH_WIDE_INTEGER(WRAPPING_ADDS)

#define ADD(x, y) ((x) + (y))
#define OPERATIONS(T, ADD, MIN, MAX, LEAST, GREATEST) \
  COLLECTIVES(add, T, ADD, 0) COLLECTIVES(min, T, MIN, GREATEST) COLLECTIVES(max, T, MAX, LEAST)
#define INTEGER_OPERATIONS(T, U) \
  OPERATIONS(T, wrapping_add, __builtin_elementwise_min, __builtin_elementwise_max, LOWEST(T), HIGHEST(T))
#define FLOAT_OPERATIONS(T, S, U) \
  OPERATIONS(T, ADD, __builtin_elementwise_minimumnum, __builtin_elementwise_maximumnum, (T)-INFINITY, (T)INFINITY)

// Calls the unit's own COLLECTIVES(NAME, T, OPERATION, IDENTITY) for each operation on each type.
#define EACH_COLLECTIVE EACH_WIDE_INTEGER(INTEGER_OPERATIONS) EACH_FLOAT(FLOAT_OPERATIONS)
