// select and bitselect. The conditional operator already tests a scalar for zero and a lane for its top bit.
#include "common.h"

#define DEFINE(N, T, S, U) \
  BUILTIN T##N select(T##N no, T##N yes, S##N test) { return test ? yes : no; } \
  BUILTIN T##N select(T##N no, T##N yes, U##N test) { return as_##S##N(test) ? yes : no; } \
  BUILTIN T##N bitselect(T##N no, T##N yes, T##N mask) { \
    U##N bits = (as_##U##N(no) & ~as_##U##N(mask)) | (as_##U##N(yes) & as_##U##N(mask)); \
    return as_##T##N(bits); \
  }
#define TYPE(T, S, U) EACH_WIDTH(DEFINE, T, S, U)
EACH_TYPE(TYPE)
