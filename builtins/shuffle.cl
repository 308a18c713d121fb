// shuffle and shuffle2, from M lanes to N. With a constant mask they fold to one shuffle instruction.
#include "common.h"

#define SHUFFLES(M, N, T, U) \
  BUILTIN T##N shuffle(T##M x, U##N mask) { \
    T##N result; \
    _Pragma("unroll") for (int lane = 0; lane < N; lane++) result[lane] = x[mask[lane] % M]; \
    return result; \
  } \
  BUILTIN T##N shuffle2(T##M x, T##M y, U##N mask) { \
    return (mask & (U)M) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); \
  }
#define FROM(M, T, U) SHUFFLES(M, 2, T, U) SHUFFLES(M, 4, T, U) SHUFFLES(M, 8, T, U) SHUFFLES(M, 16, T, U)
#define TYPE(T, S, U) FROM(2, T, U) FROM(4, T, U) FROM(8, T, U) FROM(16, T, U)
EACH_TYPE(TYPE)
