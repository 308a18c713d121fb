// log, log2, log10, log1p and the inverse hyperbolic functions.
#ifndef UNIT
#define UNIT "logarithm.cl"
#include "each-precision.h"
#else
#include "logarithm.h"

BUILTIN real log(real x) {
  Split s = splitForLog(x);
  return madd(s.exponent, REAL(M_LN2), logCurve(s.rest, s.rest));
}

BUILTIN real log2(real x) {
  Split s = splitForLog(x);
  return madd(logCurve(s.rest, s.rest), REAL(M_LOG2E), s.exponent);
}

BUILTIN real log10(real x) {
  Split s = splitForLog(x);
  return madd(s.exponent, REAL(0.30102999566398119521), logCurve(s.rest, s.rest) * REAL(M_LOG10E));
}

/** log(1 + x) + doublings * ln 2. The sign of a zero is lost. */
HELPER real logOfOnePlus(real x, real doublings) {
  real sum = 1 + x;
  Split s = splitForLog(sum);
  real lost = isPositiveNormal(sum) ? (x - (sum - 1)) / sum : 0;
  real n = s.exponent + doublings;
  return madd(n, REAL(M_LN2), s.rest + logCurve(s.rest, lost));
}

BUILTIN real log1p(real x) { return withSign(logOfOnePlus(x, REAL(-0.0)), x); }

/** Past this, asinh and acosh are log(2x), and x * x could overflow. */
#define FAR PICK(0x1p26f, 0x1p55)

BUILTIN real asinh(real x) {
  real a = absolute(x);
  real near = a + a * a / (1 + squareRoot(madd(a, a, REAL(1))));
  return withSign(logOfOnePlus(a > FAR ? a : near, REAL(a > FAR)), x);
}

BUILTIN real acosh(real x) {
  real above = x - 1;
  real near = x < 1 ? NAN : above + squareRoot(madd(above, above, 2 * above));
  return logOfOnePlus(x > FAR ? x : near, REAL(x > FAR));
}

BUILTIN real atanh(real x) {
  real a = absolute(x);
  return withSign(REAL(0.5) * logOfOnePlus(2 * a / (1 - a), REAL(-0.0)), x);
}
#endif
