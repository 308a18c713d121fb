// Device-side enqueue. Each function appends a command to a log, which src/runtime/device-queue.ts carries out after
// the launch. An event is only a number, so there is nothing to retain or release.
#include "log.h"

extern global Log __glasscl_service_queue;

enum { LAUNCH = 1, MARKER, SET_STATUS, CAPTURE_TIMES };

// After it come its events to wait for, then the sizes of its local arguments, then its block.
typedef struct {
  ulong kind, bytes, event, argument;
  ulong wait_count, local_count;
  ndrange_t range;
} Command;

#define NUMBER(handle) __builtin_astype(handle, ulong)
#define DEFAULT_QUEUE 1UL

// The target gives these.
__attribute__((const)) uint __glasscl_most_group_items(void);
__attribute__((const)) ulong __glasscl_most_local_bytes(void);

static global Command* add_command(ulong kind, ulong event, ulong argument, ulong more_bytes) {
  ulong bytes = sizeof(Command) + more_bytes;
  global Command* command = append(&__glasscl_service_queue, bytes);
  if (command) command->kind = kind, command->bytes = bytes, command->event = event, command->argument = argument;
  return command;
}

BUILTIN queue_t get_default_queue(void) { return __builtin_astype(DEFAULT_QUEUE, queue_t); }

BUILTIN clk_event_t create_user_event(void) {
  ulong number = atomic_fetch_add_explicit(&__glasscl_service_queue.counter, 1UL, memory_order_relaxed) + 1;
  return __builtin_astype(number, clk_event_t);
}

BUILTIN bool is_valid_event(clk_event_t event) { return NUMBER(event) != 0 && NUMBER(event) != ULONG_MAX; }
BUILTIN void retain_event(clk_event_t event) {}
BUILTIN void release_event(clk_event_t event) {}
BUILTIN void set_user_event_status(clk_event_t event, int status) { add_command(SET_STATUS, NUMBER(event), status, 0); }

BUILTIN void capture_event_profiling_info(clk_event_t event, clk_profiling_info name, global void* times) {
  add_command(CAPTURE_TIMES, NUMBER(event), (ulong)times, 0);
}

static int add_waiting_command(queue_t queue, ulong kind, ulong argument, uint wait_count, const clk_event_t* waits,
                               clk_event_t* event, ulong more_bytes, global Command** added) {
  if (NUMBER(queue) == 0) return CLK_INVALID_QUEUE;
  if ((wait_count == 0) != (waits == 0)) return CLK_INVALID_EVENT_WAIT_LIST;
  for (uint index = 0; index < wait_count; index++) {
    if (!is_valid_event(waits[index])) return CLK_INVALID_EVENT_WAIT_LIST;
  }
  global Command* command = add_command(kind, 0, argument, wait_count * sizeof(ulong) + more_bytes);
  if (!command) return CLK_DEVICE_QUEUE_FULL;
  command->wait_count = wait_count;
  for (uint index = 0; index < wait_count; index++) ((global ulong*)(command + 1))[index] = NUMBER(waits[index]);
  // Only now, since `event` may be one of `waits`.
  if (event) *event = create_user_event(), command->event = NUMBER(*event);
  *added = command;
  return CLK_SUCCESS;
}

BUILTIN int enqueue_marker(queue_t queue, uint wait_count, const clk_event_t* waits, clk_event_t* event) {
  global Command* command;
  if (wait_count == 0) return CLK_INVALID_EVENT_WAIT_LIST;
  return add_waiting_command(queue, MARKER, 0, wait_count, waits, event, 0, &command);
}

static bool is_valid_range(const ndrange_t* range) {
  if (range->workDimension < 1 || range->workDimension > 3) return false;
  ulong most = __glasscl_most_group_items();
  ulong x = range->localWorkSize[0], y = range->localWorkSize[1], z = range->localWorkSize[2];
  return x == 0 || (x <= most && y - 1 < most && z - 1 < most && x * y * z <= most);
}

// A block starts with its size. Every child runs after its parent, which satisfies each of the flags.
int __glasscl_enqueue(queue_t queue, kernel_enqueue_flags_t flags, const ndrange_t* range, uint wait_count,
                      const clk_event_t* waits, clk_event_t* event, uint kernel_index, const uint* block,
                      uint local_count, const ulong* local_bytes) {
  if (!is_valid_range(range)) return CLK_INVALID_NDRANGE;
  ulong room = __glasscl_most_local_bytes();
  for (uint index = 0; index < local_count; index++) {
    if (local_bytes[index] == 0) return CLK_INVALID_ARG_SIZE;
    if (local_bytes[index] > room) return CLK_OUT_OF_RESOURCES;
    room -= local_bytes[index];
  }
  global Command* command;
  ulong more_bytes = local_count * sizeof(ulong) + ((*block + 7) & -8);
  int status = add_waiting_command(queue, LAUNCH, kernel_index, wait_count, waits, event, more_bytes, &command);
  if (status != CLK_SUCCESS) return status;

  command->local_count = local_count;
  command->range = *range;
  global ulong* sizes = (global ulong*)(command + 1) + wait_count;
  for (uint index = 0; index < local_count; index++) sizes[index] = local_bytes[index];
  for (uint index = 0; index < *block; index++) ((global char*)(sizes + local_count))[index] = ((const char*)block)[index];
  return CLK_SUCCESS;
}

// A local size of 0 leaves the choice to the runtime.
static ndrange_t make_range(uint dimensions, const size_t* offset, const size_t* items, const size_t* group) {
  ndrange_t range = {dimensions};
  _Pragma("unroll") for (uint index = 0; index < MAX_WORK_DIM; index++) {
    bool given = index < dimensions;
    range.globalWorkOffset[index] = given && offset ? offset[index] : 0;
    range.globalWorkSize[index] = given ? items[index] : 1;
    range.localWorkSize[index] = !group ? 0 : given ? group[index] : 1;
  }
  return range;
}

#define RANGES(N, SIZES, ADDRESS) \
  BUILTIN ndrange_t ndrange_##N##D(SIZES items) { return make_range(N, 0, ADDRESS items, 0); } \
  BUILTIN ndrange_t ndrange_##N##D(SIZES items, SIZES group) { return make_range(N, 0, ADDRESS items, ADDRESS group); } \
  BUILTIN ndrange_t ndrange_##N##D(SIZES offset, SIZES items, SIZES group) { \
    return make_range(N, ADDRESS offset, ADDRESS items, ADDRESS group); \
  }
RANGES(1, size_t, &)
RANGES(2, const size_t*, )
RANGES(3, const size_t*, )

// What get_max_sub_group_size and get_num_sub_groups would give in a child whose bundles have this many lanes.
uint __glasscl_range_sub_group_size(const ndrange_t* range, uint lanes) {
  return sub_group_span(range->localWorkSize[0], range->localWorkSize[1] * range->localWorkSize[2], lanes);
}

uint __glasscl_range_sub_groups(const ndrange_t* range, uint lanes) {
  uint span = __glasscl_range_sub_group_size(range, lanes);
  return (range->localWorkSize[0] + span - 1) / span * range->localWorkSize[1] * range->localWorkSize[2];
}
