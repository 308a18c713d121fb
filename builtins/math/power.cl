// pow, powr, pown and rootn, as exp(y * log(x)) with the product in extra precision.
#ifndef UNIT
#define UNIT "power.cl"
#include "each-precision.h"
#else
#include "exponential.h"
#include "logarithm.h"

/** x^y as powr defines it: NaN for a negative x, 0^0, inf^0 and 1^inf. */
HELPER real raise(real x, Pair y) {
  Split s = splitForLog(x);
  Pair logarithm = logPair(s), product = timesReal(logarithm, y.high);
  if (y.low != 0) product.low = madd(logarithm.high + logarithm.low, y.low, product.low);
  Reduced r = reduceByLn2(product);
  // The longer polynomial keeps results such as 10^8 exact.
  real value = 1 + expm1OfRest(r.rest);
  if (RARELY(!(absolute(product.high + product.low) < EXP_NORMAL_LIMIT))) {
    // The pairs are NaN where anything was infinite. Without FMA, a huge y does that to 1^y as well.
    real rough = y.high * madd(s.exponent, REAL(M_LN2), s.rest / madd(s.rest, REAL(0.5), REAL(1)));
    return rough == 0 ? 1 : scaleAnywhere(value, r.rounded, rough);
  }
  return scaleNormal(value, r.rounded);
}

#define SMALL_POWERS 8

/** x^n for n below SMALL_POWERS. With a constant n, only the multiplications remain. */
HELPER real smallPower(real x, int n) {
  real square = x * x;
  return (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1);
}

HELPER bool isInteger(real x) { return nearestInteger(x) == x; }

BUILTIN real powr(real x, real y) { return raise(x, (Pair){y, 0}); }

BUILTIN real pow(real x, real y) {
  if ((y >= 0) & (y < SMALL_POWERS) & isInteger(y)) return smallPower(x, (int)y);
  real a = absolute(x), result = raise(a, (Pair){y, 0});
  if (RARELY(isNegative(x) | isNan(result))) {
    if ((x == 1) | ((a == 1) & !isNan(y))) result = 1;
    if (!isInteger(y)) return (x < 0) & (a < INFINITY) ? NAN : result;
    if (!isInteger(y * REAL(0.5))) return withSign(result, x);
  }
  return result;
}

/** x^n has the sign of x if n is odd. */
HELPER real signForPower(real magnitude, real x, int n) { return flipSign(magnitude, toWord(x) & ((word)n << (PRECISION - 1))); }

BUILTIN real pown(real x, int n) {
  if ((uint)n < SMALL_POWERS) return smallPower(x, n);
  // One float cannot hold every int.
  Pair y = PRECISION == 32 ? orderedSum(REAL(n - n % 256), REAL(n % 256)) : (Pair){n, 0};
  return signForPower(raise(absolute(x), y), x, n);
}

BUILTIN real rootn(real x, int n) {
  real inverse = 1 / REAL(n);
  real result = raise(absolute(x), (Pair){inverse, minusProduct(REAL(1), inverse, REAL(n)) * inverse});
  return (n == 0) | ((x < 0) & !(n & 1)) ? NAN : signForPower(result, x, n);
}
#endif
