// asin, acos, atan and atan2, in radians and in half turns.
#ifndef UNIT
#define UNIT "inverse-trigonometry.cl"
#include "each-precision.h"
#else

// In each helper, `halfTurn` is pi or 1: the unit of the result.
HELPER real inUnit(real radians, real halfTurn) { return halfTurn == 1 ? radians * REAL(M_1_PI) : radians; }

/** asin(a) up to 1/2, and past that acos(a) / 2 = asin(sqrt((1 - a) / 2)). */
HELPER real foldedArcsine(real a, real halfTurn) {
  real square = atMost(madd(a, REAL(-0.5), REAL(0.5)), a * a), sine = a > REAL(0.5) ? squareRoot(square) : a;
  return inUnit(madd(arcsineTail(square), sine * square, sine), halfTurn);
}

HELPER real arcsine(real x, real halfTurn) {
  real angle = foldedArcsine(absolute(x), halfTurn);
  return withSign(absolute(x) > REAL(0.5) ? madd(angle, REAL(-2), halfTurn / 2) : angle, x);
}

HELPER real arccosine(real x, real halfTurn) {
  real angle = withSign(foldedArcsine(absolute(x), halfTurn), x);
  return absolute(x) > REAL(0.5) ? madd(angle, REAL(2), x < 0 ? halfTurn : 0) : halfTurn / 2 - angle;
}

/** atan(ratio) for a ratio up to 1, or what that lacks of a right angle. */
HELPER real foldedArctangent(real ratio, bool steep, real halfTurn) {
  real square = ratio * ratio, angle = inUnit(madd(arctangentTail(square), ratio * square, ratio), halfTurn);
  return steep ? halfTurn / 2 - angle : angle;
}

HELPER real arctangent(real x, real halfTurn) {
  real a = absolute(x);
  return withSign(foldedArctangent(atMost(a, 1 / a), a > 1, halfTurn), x);
}

HELPER real angleOfPoint(real y, real x, real halfTurn) {
  real rise = absolute(y), run = absolute(x);
  real angle = foldedArctangent(atMost(rise, run) / atLeast(run, rise), rise > run, halfTurn);
  // This also settles 0/0 and inf/inf.
  if (rise == run) angle = rise == 0 ? 0 : halfTurn / 4;
  return withSign(isNegative(x) ? halfTurn - angle : angle, y);
}

#define IN_UNIT(suffix, halfTurn) \
  BUILTIN real asin##suffix(real x) { return arcsine(x, REAL(halfTurn)); } \
  BUILTIN real acos##suffix(real x) { return arccosine(x, REAL(halfTurn)); } \
  BUILTIN real atan##suffix(real x) { return arctangent(x, REAL(halfTurn)); } \
  BUILTIN real atan2##suffix(real y, real x) { return angleOfPoint(y, x, REAL(halfTurn)); }
IN_UNIT(, M_PI)
IN_UNIT(pi, 1)
#endif
