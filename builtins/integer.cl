// Integer functions. Those that need a wider type are scalar, and the rest keep their vectors whole.
#include "common.h"

#define ANY_WIDTH(N, T, U) \
  BUILTIN U##N abs(T##N x) { return x < (T##N)0 ? (U##N)-as_##U##N(x) : as_##U##N(x); } \
  BUILTIN U##N abs_diff(T##N x, T##N y) { \
    return as_##U##N(__builtin_elementwise_max(x, y)) - as_##U##N(__builtin_elementwise_min(x, y)); \
  } \
  BUILTIN T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); } \
  BUILTIN T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); } \
  BUILTIN T##N hadd(T##N x, T##N y) { return (x & y) + ((x ^ y) >> 1); } \
  BUILTIN T##N rhadd(T##N x, T##N y) { return (x | y) - ((x ^ y) >> 1); } \
  BUILTIN T##N clz(T##N x) { return __builtin_elementwise_clzg(x, (T##N)BITS(T)); } \
  BUILTIN T##N ctz(T##N x) { return __builtin_elementwise_ctzg(x, (T##N)BITS(T)); } \
  BUILTIN T##N popcount(T##N x) { return __builtin_elementwise_popcount(x); } \
  BUILTIN T##N rotate(T##N x, T##N count) { return __builtin_elementwise_fshl(x, x, count); }
#define TYPE(T, S, U) \
  EACH_WIDTH(ANY_WIDTH, T, U) \
  BUILTIN T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }
EACH_INTEGER(TYPE)

// These wrap, so they compute on unsigned values.
#define PRODUCT_24(N, T) \
  BUILTIN T##N mul24(T##N x, T##N y) { return as_##T##N(as_uint##N(x) * as_uint##N(y)); } \
  BUILTIN T##N mad24(T##N x, T##N y, T##N z) { return as_##T##N(as_uint##N(x) * as_uint##N(y) + as_uint##N(z)); }
EACH_WIDTH(PRODUCT_24, int)
EACH_WIDTH(PRODUCT_24, uint)

#define WIDENING(T, U, WIDE) \
  BUILTIN WIDE upsample(T high, U low) { return (ulong)high << BITS(T) | low; } \
  BUILTIN T mul_hi(T x, T y) { return (WIDE)x * y >> BITS(T); } \
  BUILTIN T mad_sat(T x, T y, T z) { return convert_##T##_sat((WIDE)((WIDE)x * y + z)); }
WIDENING(char, uchar, short)
WIDENING(uchar, uchar, ushort)
WIDENING(int, uint, long)
WIDENING(uint, uint, ulong)
WIDENING(short, ushort, int)
WIDENING(ushort, ushort, uint)

// Vector units have no 128-bit product, so this is built from 32-bit ones.
BUILTIN ulong mul_hi(ulong x, ulong y) {
  ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
  ulong first = x_high * y_low + (x_low * y_low >> 32);
  ulong second = x_low * y_high + (uint)first;
  return x_high * y_high + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

BUILTIN ulong mad_sat(ulong x, ulong y, ulong z) { return mul_hi(x, y) != 0 ? ULONG_MAX : add_sat(x * y, z); }

BUILTIN long mad_sat(long x, long y, long z) {
  ulong low = (ulong)x * y + z;
  long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
  return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}
