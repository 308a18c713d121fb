// pow, powr, pown and rootn, as exp2(y * log2(x)) with the product in extra precision.
#ifndef UNIT
#define UNIT "power.cl"
#include "each-precision.h"
#else
#include "exponential.h"
#include "logarithm.h"

#define TWO_OVER_LN2 ((Pair){REAL(2 * M_LOG2E), PICK(0x1.4ae0c0p-25f, 0x1.777d0ffda0d24p-55)})

/** x^y as powr defines it: NaN for a negative x, 0^0, inf^0 and 1^inf. */
HELPER real raise(real x, Pair y) {
  Split s = splitForLog(x);
  // y log2(x) = y * exponent + scaled * halved. The integer goes out of the two large products before they are rounded.
  Pair halved = halfLogPair(s.rest), scaled = timesReal(TWO_OVER_LN2, y.high);
  real small = madd(scaled.high, halved.low, scaled.low * halved.high);
  real power = madd(y.high, s.exponent, madd(scaled.high, halved.high, small));
  if (y.low != 0) small = madd(power, y.low / y.high, small);
  real rounded = power + ROUNDER, excess = minusProduct(rounded - ROUNDER, y.high, s.exponent);
  real rest = small - minusProduct(excess, scaled.high, halved.high);
  real value = madd(powerTail(rest), rest, REAL(1));
  if (RARELY(!(absolute(power) < EXP_NORMAL_LIMIT * REAL(M_LOG2E)))) {
    // The pairs are NaN where anything was infinite, or y is so large that it was when scaled.
    real rough = y.high * madd(s.exponent, REAL(M_LN2), 2 * halved.high);
    return rough == 0 ? 1 : scaleAnywhere(value, rounded, rough);
  }
  return scaleNormal(value, rounded);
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
