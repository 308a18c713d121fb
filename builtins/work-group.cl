// Work-group collectives. Each work-item leaves its value in local memory, and the first one combines them all in an
// order that depends only on the group's size, so a float result is the same at every tier.
#include "work-group.h"

// The first work-item's part stays a call, so that it keeps its own vectors when the kernel is vectorised.
#define SERIAL static BUILTIN __attribute__((noinline))

#define SCAN(NAME, T, OPERATION, IDENTITY, INCLUSIVE) \
  SERIAL void NAME(local T* values, uint count) { \
    T##16 identity = IDENTITY, before = identity; \
    uint item = 0; \
    for (; item + LANES <= count; item += LANES) { \
      T##16 x = *(local T##16*)(values + item); \
      SCAN_LANES(x, OPERATION, identity); \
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
    REDUCE_LANES(all, parts, T, OPERATION); \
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
EACH_COLLECTIVE

// The first barrier lets every work-item read the result of the collective before this one.
#define BROADCASTS(T, ...) \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
    SYNCHRONISE(); \
    if (get_local_id(0) == x && get_local_id(1) == y && get_local_id(2) == z) RESULT(T) = value; \
    SYNCHRONISE(); \
    return RESULT(T); \
  } \
  BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); } \
  BUILTIN T work_group_broadcast(T value, size_t x) { return work_group_broadcast(value, x, 0, 0); }
EACH_WIDE_INTEGER(BROADCASTS)
EACH_FLOAT(BROADCASTS)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
