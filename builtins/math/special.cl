// erf, erfc and the gamma functions.
#ifndef UNIT
#define UNIT "special.cl"
#include "each-precision.h"
#else
#include "exponential.h"
#include "logarithm.h"

BUILTIN real erf(real x) {
  real a = atMost(absolute(x), REAL(PICK(4, 6)));
  return withSign(expm1Normal(reduceByLn2(-a * erfExponent(a))), x);
}

BUILTIN real erfc(real x) {
  const real shift = PICK(2, 4);
  real a = atMost(absolute(x), PICK(10.25f, 27.5)), inverse = 1 / (a + shift);
  Reduced r = reduceByLn2((Pair){-a * a, productError(-a, a)});
  real factor = erfcFactor(madd(-2 * shift, inverse, REAL(1))) * inverse;
  real tail = scaleWidely(expOfRest(r.rest) * factor, exponentOf(r.rounded));
  return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}

/** log(gamma(z)) - ((z - 1/2) log(z) - z + log(2 pi) / 2), times z, in powers of 1/z^2: Stirling's series. */
#if PRECISION == 32
POLYNOMIAL(stirling, 1.0 / 12, -1.0 / 360, 1.0 / 1260)
#else
POLYNOMIAL(stirling, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400)
#endif

/** log(z), for a normal z. */
HELPER Pair logPair(real z) {
  Split s = splitNormal(toWord(z));
  Pair halved = halfLogPair(s.rest), sum = orderedSum(s.exponent * LN2_HIGH, 2 * halved.high);
  return orderedSum(sum.high, madd(halved.low, REAL(2), madd(s.exponent, LN2_LOW, sum.low)));
}

/** Where Stirling's series becomes good enough. */
#define STIRLING_START 8

BUILTIN real tgamma(real x) {
  // gamma(a) = gamma(a + 8) / (a (a + 1) ... (a + 7)), and gamma(-a) = -pi / (a gamma(a) sinpi(a)).
  real a = atMost(absolute(x), PICK(48.5f, 200.5)), product = 1;
  Pair z = {a, 0};
  if (a < STIRLING_START) {
    z = orderedSum(REAL(STIRLING_START), a);
#pragma unroll
    for (int i = 1; i < STIRLING_START; i++) product = madd(product, a, product * i);
  }
  Pair logarithm = logPair(z.high);
  Pair power = timesReal(logarithm, z.high - REAL(0.5)), exponent = orderedSum(power.high, -z.high);
  real inverse = 1 / z.high;
  exponent.low += madd(stirling(inverse * inverse), inverse, madd(z.low, madd(inverse, REAL(-0.5), logarithm.high), power.low));
  Reduced r = reduceByLn2(exponent);
  // `value` is gamma(a), times a if a was shifted, over 2^n.
  const real rootOfTwoPi = 0x1.40d931ff62706p+1;
  real value = madd(expm1OfRest(r.rest), rootOfTwoPi, rootOfTwoPi) / product;
  int n = exponentOf(r.rounded);
  if (x < 0) {
    if (nearestInteger(x) == x) return NAN;
    if (a >= STIRLING_START) return scaleWidely(REAL(M_PI) / (a * value * sinpi(x)), -n);
    real sine = a < REAL(0x1p-30) ? x : sinpi(x) * REAL(M_1_PI);
    return scaleWidely(1 / value, -n) / sine;
  }
  real result = scaleWidely(value, n) / (a < STIRLING_START ? x : 1);
  // Small factorials come out exact.
  return (nearestInteger(x) == x) & (x < PICK(11, 18)) ? nearestInteger(result) : result;
}

// The double lgamma is libclc's. Its float one is wrong at minus infinity, and its lgamma_r at zero.
#if PRECISION == 32
BUILTIN float lgamma(float x) { return lgamma((double)x); }
#endif

BUILTIN real lgamma_r(real x, private int* sign) {
  real whole = __builtin_elementwise_floor(x);
  *sign = x > 0 ? 1 : whole == x ? 0 : nearestInteger(whole / 2) == whole / 2 ? 1 : -1;
  return lgamma(x);
}
#endif
