// Functions that are one instruction at every width.
#include "../common.h"

__attribute__((const)) int __glasscl_has_fma(void);

#define UNARY(name, operation, T) \
  BUILTIN T name(T x) { return __builtin_elementwise_##operation(x); }
#define BINARY(name, operation, T) \
  BUILTIN T name(T x, T y) { return __builtin_elementwise_##operation(x, y); }

#define DEFINE(N, T) \
  UNARY(fabs, abs, T##N) \
  UNARY(sqrt, sqrt, T##N) \
  UNARY(floor, floor, T##N) \
  UNARY(ceil, ceil, T##N) \
  UNARY(trunc, trunc, T##N) \
  UNARY(rint, roundeven, T##N) \
  UNARY(round, round, T##N) \
  BINARY(copysign, copysign, T##N) \
  BINARY(fmin, minimumnum, T##N) \
  BINARY(fmax, maximumnum, T##N) \
  BUILTIN T##N mad(T##N a, T##N b, T##N c) { _Pragma("OPENCL FP_CONTRACT ON") return a * b + c; }
EACH_WIDTH(DEFINE, float)
EACH_WIDTH(DEFINE, double)

/** The product is exact in double. A sum that is rounded to odd there then rounds rightly to float. */
static float fmaInDouble(float a, float b, float c) {
  double product = (double)a * b, sum = product + c, part = sum - product;
  long lost = as_long((product - (sum - part)) + (c - part)), bits = as_long(sum);
  return __builtin_elementwise_abs(as_double(lost)) > 0 ? as_double((bits - ((lost ^ bits) < 0)) | 1) : sum;
}

BUILTIN float fma(float a, float b, float c) {
  return __glasscl_has_fma() ? __builtin_elementwise_fma(a, b, c) : fmaInDouble(a, b, c);
}

// With no such instruction, this is a call to the C library.
BUILTIN double fma(double a, double b, double c) { return __builtin_elementwise_fma(a, b, c); }
