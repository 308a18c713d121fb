// Async copies. The work-items share a copy out and do it at once, so waiting for it is a barrier.
#include "common.h"

#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE) \
  BUILTIN event_t async_work_group_strided_copy(TO T* to, const FROM T* from, size_t count, size_t stride, \
                                                event_t event) { \
    for (size_t i = get_local_linear_id(); i < count; i += group_size()) to[i * TO_STRIDE] = from[i * FROM_STRIDE]; \
    return event; \
  } \
  BUILTIN event_t async_work_group_copy(TO T* to, const FROM T* from, size_t count, event_t event) { \
    return async_work_group_strided_copy(to, from, count, 1, event); \
  }

#define COPIES(N, T) \
  COPY(T##N, local, global, 1, stride) \
  COPY(T##N, global, local, stride, 1) \
  BUILTIN void prefetch(const global T##N* address, size_t count) {}
#define TYPE(T, S, U) EACH_WIDTH(COPIES, T)
EACH_TYPE(TYPE)

BUILTIN void wait_group_events(int count, event_t* events) {
  __glasscl_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
