// Work-item functions and barriers, as the primitives that a target lowers.
#include "common.h"

BUILTIN uint get_work_dim(void) { return __glasscl_work_dim(); }

#define QUERY(NAME) \
  BUILTIN size_t get_##NAME(uint dimension) { return __glasscl_##NAME(dimension); }
QUERY(global_id)
QUERY(local_id)
QUERY(group_id)
QUERY(global_size)
QUERY(local_size)
QUERY(enqueued_local_size)
QUERY(num_groups)
QUERY(global_offset)

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

static size_t position(uint dimension) { return get_global_id(dimension) - get_global_offset(dimension); }

BUILTIN size_t get_global_linear_id(void) {
  return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __glasscl_barrier(flags); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __glasscl_barrier(flags); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
  bool beyond_group = scope == memory_scope_device || scope == memory_scope_all_devices;
  if (beyond_group) atomic_work_item_fence(flags, memory_order_release, memory_scope_all_devices);
  __glasscl_barrier(flags);
  if (beyond_group) atomic_work_item_fence(flags, memory_order_acquire, memory_scope_all_devices);
}
