// The profiler's probes on a GPU, where the first active lane records for its warp. The layouts are those of
// src/tools/profile/recorder.ts.
#include "nvptx.h"

typedef struct {
  ulong block, warp, item[3], active, start, end;
} Span;

typedef struct {
  ulong for_sampling[3];
  global ulong* counts;
  global Span* spans;
  ulong span_capacity, span_limit, least_each;
  volatile global ulong* spans_of_block;
  volatile ulong spans_used;
  global ulong* cycles;
} Recorder;

// What a thread keeps from the start of a span to its end. Only a recording thread has `cycles`.
typedef struct {
  global ulong* cycles;
  global Span* span;
  ulong start;
} OpenSpan;

// Three words of the thread's own.
__attribute__((const)) private OpenSpan* __glasscl_thread_memory(void);

#define RECORDER ((global Recorder*)LAUNCH(recorder))

static bool is_first(uint lanes) { return __builtin_ctz(lanes) == REGISTER(laneid); }

// Probes are linked after the program's atomic functions have been lowered.
static ulong add(volatile global ulong* total, ulong amount) {
  return __scoped_atomic_fetch_add(total, amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
}

#define CLOCK(name, special) \
  static ulong name(void) { \
    ulong now; \
    __asm__ volatile("mov.u64 %0, %%" special ";" : "=l"(now)); \
    return now; \
  }
CLOCK(global_time, "globaltimer")
CLOCK(cycles, "clock64")

// Few enough bits for a JavaScript number.
static ulong nanoseconds(void) { return global_time() & ((1UL << 53) - 1); }

void NVPTX(probe_count)(uint block, uint active, uint all) {
  uint lanes = active_lanes();
  if (is_first(lanes)) {
    add(&RECORDER->counts[2 * block], __builtin_popcount(lanes));
    add(&RECORDER->counts[2 * block + 1], 32);
  }
  meet(lanes);
}

static global Span* take_span(global Recorder* recorder, uint block) {
  if (recorder->span_capacity == 0) return 0;
  bool is_full = recorder->spans_used >= recorder->span_limit;
  if (is_full && recorder->spans_of_block[block] >= recorder->least_each) return 0;
  // Thousands of warps pass that test together, so the counts that they are handed decide.
  if (add(&recorder->spans_of_block[block], 1) >= recorder->least_each && is_full) return 0;
  ulong index = add(&recorder->spans_used, 1);
  return index < recorder->span_capacity ? recorder->spans + index : 0;
}

void NVPTX(probe_begin)(uint block, ulong x, ulong y, ulong z, uint active, uint all) {
  uint lanes = active_lanes();
  OpenSpan open = {0};
  if (is_first(lanes)) {
    open.cycles = RECORDER->cycles + block;
    open.span = take_span(RECORDER, block);
    ulong warp = (ulong)REGISTER(smid) << 32 | REGISTER(warpid);
    if (open.span) *open.span = (Span){block, warp, {x, y, z}, __builtin_popcount(lanes), nanoseconds()};
  }
  meet(lanes);
  open.start = cycles();
  *__glasscl_thread_memory() = open;
}

void NVPTX(probe_end)(uint active, uint all) {
  ulong now = cycles();
  uint lanes = active_lanes();
  OpenSpan open = *__glasscl_thread_memory();
  if (open.cycles) add(open.cycles, now - open.start);
  if (open.span) open.span->end = nanoseconds();
  meet(lanes);
}
