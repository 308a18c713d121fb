// The native_ and half_ forms, but for those that stand beside their exact forms in root.cl and trigonometry.cl.
// half_ may be 8192 ULP out. native_ has no limit, and programs expect of it what GPUs give, about 20 bits.
#ifndef UNIT
#define UNIT "approximate.cl"
#include "each-precision.h"
#elif PRECISION == 32
#include "logarithm.h"

/** Denormal results are zero. */
HELPER float quickExp2(float x) {
  x = atLeast(atMost(x, 128.0f), -127.0f);
  float n = __builtin_elementwise_floor(x), rest = x - n;
  return madd(roughExp2Tail(rest), rest, 1.0f) * withExponent(as_uint(n + (ROUNDER + BIAS)));
}

HELPER float quickLog2(float x) {
  Split s = splitForLog(x);
  return madd(roughLog2(s.rest), s.rest, s.exponent);
}

#define APPROXIMATE(prefix) \
  BUILTIN float prefix##exp(float x) { return quickExp2(x * M_LOG2E_F); } \
  BUILTIN float prefix##exp2(float x) { return quickExp2(x); } \
  BUILTIN float prefix##exp10(float x) { return quickExp2(x * (float)(M_LN10 / M_LN2)); } \
  BUILTIN float prefix##log(float x) { return quickLog2(x) * M_LN2_F; } \
  BUILTIN float prefix##log2(float x) { return quickLog2(x); } \
  BUILTIN float prefix##log10(float x) { return quickLog2(x) * (float)(M_LN2 / M_LN10); } \
  BUILTIN float prefix##powr(float x, float y) { return quickExp2(y * quickLog2(x)); } \
  BUILTIN float prefix##divide(float x, float y) { return x / y; } \
  BUILTIN float prefix##recip(float x) { return 1 / x; } \
  BUILTIN float prefix##sqrt(float x) { return squareRoot(x); }
APPROXIMATE(native_)
APPROXIMATE(half_)

BUILTIN float half_rsqrt(float x) { return __glasscl_rsqrt_estimate(x); }
#endif
