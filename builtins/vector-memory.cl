// vloadn and vstoren. The address need only be aligned for an element, and three lanes touch no fourth.
#include "common.h"

#define LOAD(N, T, SPACE) \
  BUILTIN T##N vload##N(size_t offset, const SPACE T* p) { return *(const SPACE unaligned_##T##N*)(p + offset * N); }
#define STORE(N, T, SPACE) \
  BUILTIN void vstore##N(T##N x, size_t offset, SPACE T* p) { *(SPACE unaligned_##T##N*)(p + offset * N) = x; }
#define UNALIGNED(N, T, SPACE) typedef T##N unaligned_##T##N __attribute__((aligned(sizeof(T))));
#define EACH_WHOLE_WIDTH(DEFINE, T, SPACE) DEFINE(2, T, SPACE) DEFINE(4, T, SPACE) DEFINE(8, T, SPACE) DEFINE(16, T, SPACE)

#define LOADS(T, SPACE) \
  EACH_WHOLE_WIDTH(LOAD, T, SPACE) \
  BUILTIN T##3 vload3(size_t offset, const SPACE T* p) { \
    p += offset * 3; \
    return (T##3)(p[0], p[1], p[2]); \
  }
#define ACCESSES(T, SPACE) \
  LOADS(T, SPACE) \
  EACH_WHOLE_WIDTH(STORE, T, SPACE) \
  BUILTIN void vstore3(T##3 x, size_t offset, SPACE T* p) { \
    p += offset * 3; \
    p[0] = x.x, p[1] = x.y, p[2] = x.z; \
  }
#define TYPE(T, S, U) \
  EACH_WHOLE_WIDTH(UNALIGNED, T, ) ACCESSES(T, generic) ACCESSES(T, global) ACCESSES(T, local) LOADS(T, constant)
EACH_TYPE(TYPE)
