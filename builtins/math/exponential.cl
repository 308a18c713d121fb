// exp, exp2, exp10, expm1 and the hyperbolic functions.
#ifndef UNIT
#define UNIT "exponential.cl"
#include "each-precision.h"
#else
#include "exponential.h"

BUILTIN real exp(real x) {
  x = boundArgument(x, REAL(1));
  Reduced r = reduceByLn2(x);
  return scaleExponential(expOfRest(r.rest), r.rounded, x, REAL(1));
}

BUILTIN real exp2(real x) {
  x = boundArgument(x, REAL(M_LN2));
  real rounded = x + ROUNDER, rest = x - (rounded - ROUNDER);
  return scaleExponential(madd(exp2Tail(rest), rest, REAL(1)), rounded, x, REAL(M_LN2));
}

BUILTIN real exp10(real x) {
  x = boundArgument(x, REAL(M_LN10));
  real rounded = madd(x, REAL(M_LN10 / M_LN2), ROUNDER), n = rounded - ROUNDER;
  real rest = madd(n, PICK(-0x1.344p-2f, -0x1.34413509f8p-2), x);
  rest = madd(n, PICK(-0x1.3509f8p-18f, 0x1.80433b83b532ap-44), rest);
  return scaleExponential(madd(exp10Tail(rest), rest, REAL(1)), rounded, x, REAL(M_LN10));
}

/** Past this, exp(-x) is lost beside 1. */
#define SATURATION PICK(20.0f, 40.0)

BUILTIN real expm1(real x) {
  Reduced r = reduceByLn2(atLeast(x, -SATURATION));
  real result = expm1Normal(r);
  if (RARELY(x > EXP_NORMAL_LIMIT)) result = scaleAnywhere(1 + expm1OfRest(r.rest), r.rounded, x);
  return withSign(result, x);
}

BUILTIN real sinh(real x) {
  Reduced r = reduceByLn2(absolute(x));
  real grown = expm1Normal(r);
  real result = REAL(0.5) * (grown + grown / (grown + 1));
  if (RARELY(absolute(x) > EXP_NORMAL_LIMIT)) result = scaleAnywhere(1 + expm1OfRest(r.rest), r.rounded - 1, absolute(x));
  return withSign(result, x);
}

BUILTIN real cosh(real x) {
  x = boundArgument(x, REAL(1));
  Reduced r = reduceByLn2(absolute(x));
  real halved = scaleExponential(expOfRest(r.rest), r.rounded - 1, absolute(x), REAL(1));
  return halved + REAL(0.25) / halved;
}

BUILTIN real tanh(real x) {
  real grown = expm1Normal(reduceByLn2(atMost(2 * absolute(x), SATURATION)));
  return withSign(grown / (grown + 2), x);
}
#endif
