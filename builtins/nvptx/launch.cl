// Work-item functions on a GPU. A work-group is a block of threads. Where the last group is smaller than the others,
// it is launched whole, and the threads past the end leave at once.
#include "nvptx.h"

#define REGISTERS(name) (ulong3)(REGISTER(name##_x), REGISTER(name##_y), REGISTER(name##_z))
#define GROUP (LAUNCH(firstGroup) + REGISTERS(ctaid))
#define START (GROUP * LAUNCH(local))
#define POSITION (START + REGISTERS(tid))

#define QUERY(name, BEYOND, VALUES) \
  ulong NVPTX(name)(uint dimension) { \
    ulong3 values = VALUES; \
    return dimension == 0 ? values.x : dimension == 1 ? values.y : dimension == 2 ? values.z : BEYOND; \
  }
QUERY(global_id, 0, POSITION + LAUNCH(offset))
QUERY(local_id, 0, REGISTERS(tid))
QUERY(group_id, 0, GROUP)
QUERY(global_size, 1, LAUNCH(global))
QUERY(local_size, 1, LAUNCH(evenGroups) ? LAUNCH(local) : __builtin_elementwise_min(LAUNCH(local), LAUNCH(global) - START))
QUERY(enqueued_local_size, 1, LAUNCH(local))
QUERY(num_groups, 1, LAUNCH(groups))
QUERY(global_offset, 0, LAUNCH(offset))

uint NVPTX(work_dim)(void) { return LAUNCH(dimensions); }

// No barrier waits for a thread that has left.
void NVPTX(enter)(void) {
  ulong3 position = POSITION, size = LAUNCH(global);
  if (!LAUNCH(evenGroups) && (position.x >= size.x | position.y >= size.y | position.z >= size.z)) __nvvm_exit();
}

// It orders the group's accesses to global memory too.
void NVPTX(barrier)(uint flags) { __nvvm_bar_sync(0); }

uint NVPTX(address_space)(const void* pointer) {
  return __nvvm_isspacep_shared(pointer) ? CLK_LOCAL_MEM_FENCE : __nvvm_isspacep_local(pointer) ? 0 : CLK_GLOBAL_MEM_FENCE;
}
