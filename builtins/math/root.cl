// rsqrt, cbrt and hypot.
#ifndef UNIT
#define UNIT "root.cl"
#include "each-precision.h"
#else

// With e = 1 - x y^2, rsqrt(x) = y (1 + e/2 + 3e^2/8 + ...).
#if PRECISION == 32
HELPER float refineRsqrt(float estimate, float e) {
  return madd(estimate * e, __glasscl_estimate_bits() >= 14 ? 0.5f : madd(e, 0.375f, 0.5f), estimate);
}

BUILTIN float rsqrt(float x) {
  float y = __glasscl_rsqrt_estimate(x), e = madd(-x * y, y, 1.0f);
  // One test finds zeros, infinities, negatives and the denormals that the estimate flushed.
  if (RARELY(!(y * e > -INFINITY))) return 1 / squareRoot(x);
  return refineRsqrt(y, e);
}

BUILTIN float native_rsqrt(float x) {
  float y = __glasscl_rsqrt_estimate(x), e = madd(-x * y, y, 1.0f);
  return e > -1 ? madd(y * e, 0.5f, y) : y;
}
#else
BUILTIN double rsqrt(double x) {
  double y = __glasscl_rsqrt_estimate((float)x), e = madd(-x * y, y, 1.0);
  // A fifth-order step squares 11 bits twice over. It needs an x within the range of float.
  if (RARELY(!(absolute(e) < 0x1.8p-11))) return 1 / squareRoot(x);
  return madd(y * e, madd(madd(madd(e, 35.0 / 128, 5.0 / 16), e, 0.375), e, 0.5), y);
}
#endif

/** Between this and its inverse, no square or cube below loses bits or overflows. */
#define MODERATE PICK(0x1p-100f, 0x1p-900)

BUILTIN real cbrt(real x) {
  real a = absolute(x), scale = withSign(REAL(1), x);
  if (RARELY((a < MODERATE) | (a > 1 / MODERATE))) {
    scale *= (a == 0) | (a == INFINITY) ? a : a < 1 ? REAL(0x1p-20) : REAL(0x1p20);
    a *= a < 1 ? REAL(0x1p60) : REAL(0x1p-60);
    if ((a == 0) | (a == INFINITY)) a = 1;
  }
  // A number's bits are roughly its logarithm, which gives y = a^(-1/3) to 4 %. With e = 1 - a y^3, the true value
  // is y (1 + e/3 + 2e^2/9 + 14e^3/81 + ...).
  int third = (int)((float)(int)(toWord(a) >> (PRECISION - 32)) * (1.0f / 3));
  real y = toReal((word)(uint)(PICK(0x54a22000, 0x553ee400) - third) << (PRECISION - 32));
  real e = madd(-a * y, y * y, REAL(1));
  y = madd(y * e, madd(madd(e, REAL(14.0 / 81), REAL(2.0 / 9)), e, REAL(1.0 / 3)), y);
  if (PRECISION == 64) y = madd(y * madd(-a * y, y * y, REAL(1)), REAL(1.0 / 3), y);
  real root = a * (y * y);
  return scale * madd(madd(-root * root, root, a), y * y * REAL(1.0 / 3), root);
}

BUILTIN real hypot(real x, real y) {
  real square = madd(x, x, y * y);
  if (RARELY(!((square > MODERATE) & (square < INFINITY)))) {
    real up = square < 1 ? PICK(0x1p100f, 0x1p700) : PICK(0x1p-70f, 0x1p-600);
    real down = square < 1 ? PICK(0x1p-100f, 0x1p-700) : PICK(0x1p70f, 0x1p600);
    x *= up;
    y *= up;
    return (absolute(x) == INFINITY) | (absolute(y) == INFINITY) ? INFINITY : squareRoot(madd(x, x, y * y)) * down;
  }
#if PRECISION == 32
  if (__glasscl_estimate_bits() >= 14) {
    float inverse = __glasscl_rsqrt_estimate(square), root = square * inverse;
    return madd(madd(-root, root, square), 0.5f * inverse, root);
  }
#endif
  return squareRoot(square);
}
#endif
