// Conversions to floats, scalar by scalar. A directed rounding takes the nearest value, and steps to its neighbour
// if that lies on the wrong side of the source.
#include "common.h"

// Each gives the sign of rounded - x.
#define INTEGER_EXCESS(FROM, S, U) \
  static BUILTIN int excess(double rounded, FROM x) { \
    if (sizeof(FROM) < sizeof(long)) return (rounded > x) - (rounded < x); \
    if (rounded < (double)LOWEST(FROM)) return -1; \
    return rounded >= (double)HIGHEST(FROM) ? 1 : ((FROM)rounded > x) - ((FROM)rounded < x); \
  }
#define FLOAT_EXCESS(FROM, S, U) \
  static BUILTIN int excess(double rounded, FROM x) { return (rounded > x) - (rounded < x); }
EACH_INTEGER(INTEGER_EXCESS)
EACH_FLOAT(FLOAT_EXCESS)

// Adding 1 to the bits of a float moves it away from zero.
#define ROUNDINGS(TO, BITS_OF, FROM, NEAREST) \
  BUILTIN TO convert_##TO(FROM x) { return NEAREST(x); } \
  BUILTIN TO convert_##TO##_rte(FROM x) { return NEAREST(x); } \
  BUILTIN TO convert_##TO##_rtp(FROM x) { \
    TO nearest = NEAREST(x); \
    BITS_OF bits = as_##BITS_OF(nearest); \
    return excess((double)nearest, x) < 0 ? as_##TO((BITS_OF)(bits < 0 ? bits - 1 : bits + 1)) : nearest; \
  } \
  BUILTIN TO convert_##TO##_rtn(FROM x) { \
    TO nearest = NEAREST(x); \
    BITS_OF bits = as_##BITS_OF(nearest); \
    return excess((double)nearest, x) > 0 ? as_##TO((BITS_OF)(bits < 0 ? bits + 1 : bits - 1)) : nearest; \
  } \
  BUILTIN TO convert_##TO##_rtz(FROM x) { return x < 0 ? convert_##TO##_rtp(x) : convert_##TO##_rtn(x); }

// CPUs narrow to half only from float. Rounding to odd on the way keeps the second rounding right.
static half double_to_half(double x) {
  float truncated = convert_float_rtz(x);
  return as_float(as_int(truncated) | (truncated != x));
}
#define TO_HALF(x) (sizeof(x) == sizeof(double) ? double_to_half(x) : (half)(float)(x))

#define TYPE(FROM, S, U) \
  ROUNDINGS(half, short, FROM, TO_HALF) \
  ROUNDINGS(float, int, FROM, (float)) \
  ROUNDINGS(double, long, FROM, (double))
EACH_TYPE(TYPE)
