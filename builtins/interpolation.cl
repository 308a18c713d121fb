// The "common functions" of floats, other than min, max and clamp.
#include "common.h"
#pragma OPENCL FP_CONTRACT ON

#define DEFINE(T) \
  BUILTIN T degrees(T angle) { return angle * (T)(180 / M_PI); } \
  BUILTIN T radians(T angle) { return angle * (T)(M_PI / 180); } \
  BUILTIN T mix(T x, T y, T share) { return x + (y - x) * share; } \
  BUILTIN T step(T edge, T x) { return x < edge ? 0 : 1; } \
  BUILTIN T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; } \
  BUILTIN T smoothstep(T low, T high, T x) { \
    T t = clamp((x - low) / (high - low), (T)0, (T)1); \
    return t * t * (3 - 2 * t); \
  }
DEFINE(float)
DEFINE(double)
