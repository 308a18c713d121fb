// The vector conversions that are one instruction. The others are derived from scalar ones.
#include "common.h"

#define CONVERT(N, TO, FROM) \
  BUILTIN TO##N convert_##TO##N(FROM##N x) { return __builtin_convertvector(x, TO##N); }
#define PAIR(TO, FROM) EACH_VECTOR_WIDTH(CONVERT, TO, FROM)
#define TYPE(FROM) \
  PAIR(char, FROM) PAIR(uchar, FROM) PAIR(short, FROM) PAIR(ushort, FROM) PAIR(int, FROM) PAIR(uint, FROM) \
  PAIR(long, FROM) PAIR(ulong, FROM) PAIR(float, FROM) PAIR(double, FROM)
#define INTEGER_TYPE(FROM, S, U) TYPE(FROM)
EACH_INTEGER(INTEGER_TYPE)
TYPE(float)
TYPE(double)
PAIR(float, half)
PAIR(half, float)
