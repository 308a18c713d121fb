// A log of records that kernels append and the runtime reads after the launch, as in src/runtime/device-log.ts.
#pragma once
#include "common.h"

typedef struct {
  ulong capacity;
  // Past the capacity once a record has been refused.
  atomic_ulong used;
  atomic_ulong refused;
  // For the log's owner.
  atomic_ulong counter;
  char records[];
} Log;

// Room for a record whose size is a multiple of 8, or null.
static inline global void* append(global Log* log, ulong bytes) {
  ulong start = atomic_fetch_add_explicit(&log->used, bytes, memory_order_relaxed);
  if (__builtin_expect(start + bytes <= log->capacity, 1)) return log->records + start;
  atomic_fetch_add_explicit(&log->refused, 1UL, memory_order_relaxed);
  return 0;
}
