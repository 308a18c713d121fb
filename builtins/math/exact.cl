// Functions whose results are exact: fract, those on exponents, and the remainders.
#ifndef UNIT
#define UNIT "exact.cl"
#include "each-precision.h"
#else

HELPER bool isFiniteNonzero(real x) { return (x != 0) & (absolute(x) < INFINITY); }

BUILTIN real fract(real x, private real* whole) {
  *whole = __builtin_elementwise_floor(x);
  real part = atMost(x - *whole, PICK(0x1.fffffep-1f, 0x1.fffffffffffffp-1));
  return (x == 0) | (absolute(x) == INFINITY) ? withSign(REAL(0), x) : part;
}

BUILTIN real frexp(real x, private int* exponent) {
  bool denormal = absolute(x) < withExponent((word)1);
  word bits = toWord(denormal ? x * withExponent((word)(BIAS + FRACTION_BITS)) : x);
  int field = (bits & ~SIGN_BIT) >> FRACTION_BITS;
  *exponent = isFiniteNonzero(x) ? field - (BIAS - 1) - (denormal ? FRACTION_BITS : 0) : 0;
  return isFiniteNonzero(x) ? toReal((bits & (SIGN_BIT | FRACTION_MASK)) | toWord(REAL(0.5))) : x;
}

BUILTIN int ilogb(real x) {
  int exponent;
  frexp(x, &exponent);
  return isFiniteNonzero(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : isNan(x) ? FP_ILOGBNAN : INT_MAX;
}

BUILTIN real logb(real x) { return isFiniteNonzero(x) ? ilogb(x) : x == 0 ? -INFINITY : absolute(x); }

#define withinBound(n, bound) __builtin_elementwise_max(__builtin_elementwise_min(n, bound), -(bound))

BUILTIN real ldexp(real x, int n) {
  if (RARELY((uint)n + (BIAS - 1) >= 2 * BIAS)) {
    int exponent;
    real mantissa = frexp(x, &exponent);
    return scaleWidely(mantissa, withinBound(exponent + withinBound(n, 4 * BIAS), 2 * BIAS - 10));
  }
  return x * withExponent((word)(uint)(n + BIAS));
}

#define Division PICK(FloatDivision, DoubleDivision)
typedef struct {
  real quotient, rest;
} Division;

/** A quotient of up to this many bits is rounded by less than 1. */
#define QUOTIENT_BITS (FRACTION_BITS - 2)

HELPER Division divideOnce(real a, real b) {
  real quotient = __builtin_elementwise_trunc(a / b), rest = quotient == 0 ? a : fma(-quotient, b, a);
  return rest < 0 ? (Division){quotient - 1, rest + b} : (Division){quotient, rest};
}

OUT_OF_LINE real longRemainder(real a, real b) {
  if (!((a < INFINITY) & (b > 0))) return NAN;
  while (a >= b) a = divideOnce(a, ldexp(b, __builtin_elementwise_max(ilogb(a) - ilogb(b) - QUOTIENT_BITS, 0))).rest;
  return a;
}

/** |x| over |y|, rounded down. Of the quotient only the low 7 bits are right, which is what remquo needs. */
HELPER Division divide(real x, real y) {
  real a = absolute(x), b = absolute(y);
  if (RARELY(a >= b * withExponent((word)(BIAS + QUOTIENT_BITS)))) a = longRemainder(a, b * 128);
  return divideOnce(a, b);
}

BUILTIN real fmod(real x, real y) { return withSign(divide(x, y).rest, x); }

BUILTIN real remquo(real x, real y, private int* quotient) {
  Division d = divide(x, y);
  int low = toWord(d.quotient + ROUNDER);
  real lacking = absolute(y) - d.rest;
  bool up = (d.rest > lacking) | ((d.rest == lacking) & low);
  low = isNan(d.rest) ? 0 : (int)(((uint)low + up) & 127);
  *quotient = isNegative(x) != isNegative(y) ? -low : low;
  return flipSign(up ? -lacking : d.rest, toWord(x));
}

BUILTIN real remainder(real x, real y) {
  int quotient;
  return remquo(x, y, &quotient);
}
#endif
