// min, max and clamp. On floats each is one instruction a bound, and a NaN in the first argument gives the bound.
#include "common.h"

#define SAME(N, T) \
  BUILTIN T##N min(T##N x, T##N y) { return x < y ? x : y; } \
  BUILTIN T##N max(T##N x, T##N y) { return x > y ? x : y; } \
  BUILTIN T##N clamp(T##N x, T##N low, T##N high) { return min(max(x, low), high); }
#define MIXED(N, T) \
  BUILTIN T##N min(T##N x, T y) { return min(x, (T##N)y); } \
  BUILTIN T##N max(T##N x, T y) { return max(x, (T##N)y); } \
  BUILTIN T##N clamp(T##N x, T low, T high) { return clamp(x, (T##N)low, (T##N)high); }
#define TYPE(T, S, U) EACH_WIDTH(SAME, T) EACH_VECTOR_WIDTH(MIXED, T)
EACH_TYPE(TYPE)
