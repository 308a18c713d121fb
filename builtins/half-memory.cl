// vload_half and vstore_half. Their aligned forms differ only in giving three lanes the room of four.
#include "common.h"

#define ROOM(N) (N == 3 ? 4 : N)

#define VECTOR_LOAD(N, SPACE) \
  BUILTIN float##N vload_half##N(size_t offset, const SPACE half* p) { return convert_float##N(vload##N(offset, p)); } \
  BUILTIN float##N vloada_half##N(size_t offset, const SPACE half* p) { return vload_half##N(0, p + offset * ROOM(N)); }
#define LOADS(SPACE) \
  BUILTIN float vload_half(size_t offset, const SPACE half* p) { return p[offset]; } \
  EACH_VECTOR_WIDTH(VECTOR_LOAD, SPACE)

#define VECTOR_STORE(N, T, SPACE, MODE) \
  BUILTIN void vstore_half##N##MODE(T##N x, size_t offset, SPACE half* p) { \
    vstore##N(convert_half##N##MODE(x), offset, p); \
  } \
  BUILTIN void vstorea_half##N##MODE(T##N x, size_t offset, SPACE half* p) { \
    vstore_half##N##MODE(x, 0, p + offset * ROOM(N)); \
  }
#define STORE(T, SPACE, MODE) \
  BUILTIN void vstore_half##MODE(T x, size_t offset, SPACE half* p) { p[offset] = convert_half##MODE(x); } \
  EACH_VECTOR_WIDTH(VECTOR_STORE, T, SPACE, MODE)
#define STORES(T, SPACE) \
  STORE(T, SPACE, ) STORE(T, SPACE, _rte) STORE(T, SPACE, _rtz) STORE(T, SPACE, _rtp) STORE(T, SPACE, _rtn)

#define ACCESSES(SPACE) LOADS(SPACE) STORES(float, SPACE) STORES(double, SPACE)
ACCESSES(generic)
ACCESSES(global)
ACCESSES(local)
LOADS(constant)
