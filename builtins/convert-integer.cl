// Conversions to integers, scalar by scalar.
#include "common.h"

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// Saturating clamps in the source's type, to the part of the range that the two types share.
#define FROM_INTEGER(TO, FROM, MODE) \
  BUILTIN TO convert_##TO##MODE(FROM x) { return x; } \
  BUILTIN TO convert_##TO##_sat##MODE(FROM x) { \
    FROM low = GREATER((long)LOWEST(TO), (long)LOWEST(FROM)), high = LESSER((ulong)HIGHEST(TO), (ulong)HIGHEST(FROM)); \
    return __builtin_elementwise_min(__builtin_elementwise_max(x, low), high); \
  }

// The limits of a narrow type are exact floats, so clamping saturates. The highest value of a wide type may round up
// to the first float that is out of range.
#define SATURATE(TO, FROM) \
  static BUILTIN TO saturate_##TO(FROM x) { \
    if (IS_SIGNED(TO) && x != x) x = 0; \
    x = GREATER(x, (FROM)LOWEST(TO)); \
    if (sizeof(TO) < sizeof(int)) return (int)LESSER(x, (FROM)HIGHEST(TO)); \
    return x >= (FROM)HIGHEST(TO) ? HIGHEST(TO) : (TO)x; \
  }
#define FROM_FLOAT(TO, FROM, MODE, ROUND) \
  BUILTIN TO convert_##TO##MODE(FROM x) { return ROUND(x); } \
  BUILTIN TO convert_##TO##_sat##MODE(FROM x) { return saturate_##TO(ROUND(x)); }

#define ROUNDING(TO, MODE, ROUND) \
  FROM_INTEGER(TO, char, MODE) FROM_INTEGER(TO, uchar, MODE) FROM_INTEGER(TO, short, MODE) \
  FROM_INTEGER(TO, ushort, MODE) FROM_INTEGER(TO, int, MODE) FROM_INTEGER(TO, uint, MODE) \
  FROM_INTEGER(TO, long, MODE) FROM_INTEGER(TO, ulong, MODE) \
  FROM_FLOAT(TO, float, MODE, ROUND) FROM_FLOAT(TO, double, MODE, ROUND)
#define TYPE(TO, S, U) \
  SATURATE(TO, float) \
  SATURATE(TO, double) \
  ROUNDING(TO, , ) \
  ROUNDING(TO, _rtz, ) \
  ROUNDING(TO, _rte, __builtin_elementwise_roundeven) \
  ROUNDING(TO, _rtp, __builtin_elementwise_ceil) \
  ROUNDING(TO, _rtn, __builtin_elementwise_floor)
EACH_INTEGER(TYPE)
