// Work-group collectives on a GPU. They combine values in the order of work-group.cl, and so give the CPU's bits, but a
// work-item takes each lane of its vectors, or each vector. No shuffle is used, since a smaller last group leaves gaps
// in its warps.
#include "nvptx.h"
#include "../work-group.h"

// A scan's results are finished as they are read. Until then, only the last of each vector counts those before it.
#define SCANS(NAME, T, OPERATION, IDENTITY) \
  static BUILTIN T scan_##NAME(T x, int item) { \
    local T* values = VALUES(T); \
    uint count = group_size(), whole = count & -LANES; \
    T##16 identity = IDENTITY; \
    values[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM < count / LANES) { \
      T##16 part = ((local T##16*)values)[ITEM]; \
      SCAN_LANES(part, OPERATION, identity); \
      ((local T##16*)values)[ITEM] = part; \
    } \
    SYNCHRONISE(); \
    if (ITEM == 0) { \
      T last = IDENTITY; \
      for (uint at = LANES - 1; at < whole; at += LANES) values[at] = last = OPERATION(last, values[at]); \
      for (uint at = whole; at < count; at++) values[at] = last = OPERATION(last, values[at]); \
    } \
    SYNCHRONISE(); \
    T result = item < 0 ? IDENTITY : values[item]; \
    T before = item < LANES ? IDENTITY : values[(item & -LANES) - 1]; \
    SYNCHRONISE(); \
    return (uint)item < whole && item % LANES != LANES - 1 ? OPERATION(before, result) : result; \
  } \
  T NVPTX(work_group_scan_inclusive_##NAME##_##T)(T x) { return scan_##NAME(x, ITEM); } \
  T NVPTX(work_group_scan_exclusive_##NAME##_##T)(T x) { return scan_##NAME(x, ITEM - 1); }

#define COLLECTIVES(NAME, T, OPERATION, IDENTITY) \
  SCANS(NAME, T, OPERATION, IDENTITY) \
  T NVPTX(work_group_reduce_##NAME##_##T)(T x) { \
    local T *parts = &RESULT(T), *values = VALUES(T); \
    uint count = group_size(), whole = count & -LANES; \
    values[ITEM] = x; \
    SYNCHRONISE(); \
    if (ITEM < LANES && whole > 0) { \
      const local T* own = values + ITEM; \
      T part = IDENTITY; \
      uint at = 0; \
      for (; at + 4 * LANES <= whole; at += 4 * LANES) { \
        T low = OPERATION(own[at], own[at + LANES]), high = OPERATION(own[at + 2 * LANES], own[at + 3 * LANES]); \
        part = OPERATION(part, OPERATION(low, high)); \
      } \
      for (; at < whole; at += LANES) part = OPERATION(part, own[at]); \
      parts[ITEM] = part; \
    } \
    SYNCHRONISE(); \
    if (ITEM == 0) { \
      T##16 lanes = whole > 0 ? *(local T##16*)parts : (T##16)(IDENTITY); \
      REDUCE_LANES(all, lanes, T, OPERATION); \
      for (uint at = whole; at < count; at++) all = OPERATION(all, values[at]); \
      RESULT(T) = all; \
    } \
    SYNCHRONISE(); \
    return RESULT(T); \
  }
EACH_COLLECTIVE

int NVPTX(work_group_all_int)(int predicate) { return NVPTX(work_group_reduce_min_int)(predicate != 0); }
int NVPTX(work_group_any_int)(int predicate) { return NVPTX(work_group_reduce_max_int)(predicate != 0); }
