// sin, cos, sincos and tan, and their forms that count in half turns.
#ifndef UNIT
#define UNIT "trigonometry.cl"
#include "each-precision.h"
#else

#if PRECISION == 32
/** The bits of 1/pi, after one word of zeros. */
static constant ulong INVERSE_PI[] = {
  0x0000000000000000, 0x517cc1b727220a94, 0xfe13abe8fa9a6ee0, 0x6db14acc9e21c820, 0xff28b1d5ef5de2b0,
  0xdb92371d2126e970, 0x0324977504e8c90e, 0x7f0ef58e5894d39f, 0x74411afa975da242, 0x74ce38135a2fbf20,
  0x9cc8eb1cc1a99cfa, 0x4e422fc5defc941d, 0x8ffc4bffef02cc07, 0xf79788c5ad05368f, 0xb69b3f6793e584db,
  0xa7a31fb34f2ff516, 0xba93dd63f5f2f8bd, 0x9e839cfbc5294975, 0x35fdafd88fc6ae84, 0x2b0198237e3db5d5,
};

typedef unsigned __int128 Wide;

HELPER ulong inversePiFrom(uint bit) {
  return (INVERSE_PI[bit / 64] << (bit % 64)) | (INVERSE_PI[bit / 64 + 1] >> 1 >> (63 - bit % 64));
}

/** The angle within pi/2 of zero that has the sine of x + quarters * pi/2, for |x| >= 1 (Payne and Hanek). */
OUT_OF_LINE double reduceHuge(double x, int quarters) {
  if (!(absolute(x) < INFINITY)) return NAN;
  // Earlier bits of 1/pi would add only whole turns. `turns` is the fraction of a turn, in fixed point.
  uint first = ((as_ulong(x) >> 52) & 0x7ff) - 1075 + 63;
  ulong mantissa = (as_ulong(x) & ((1UL << 52) - 1)) | (1UL << 52);
  Wide turns = ((Wide)(mantissa * inversePiFrom(first)) << 64) + (Wide)mantissa * inversePiFrom(first + 64) +
               (((Wide)mantissa * inversePiFrom(first + 128)) >> 64);
  turns = (x < 0 ? -turns : turns) + ((Wide)quarters << 126);
  Wide folded = (turns >> 126) & 1 ? -(turns << 1) : turns << 1;
  // No double is within 2^-62 half turns of a multiple of pi/2, so the upper word is not zero.
  int zeros = __builtin_clzl((ulong)(folded >> 64) | 1);
  ulong radians = (((folded << zeros) >> 64) * 0x6487ed5110b4611aUL) >> 64;
  return (double)(long)radians * as_double(((ulong)(turns >> 127) << 63) | ((ulong)(1023 - 61 - zeros) << 52));
}
#endif

/** Past this, three parts of pi are too few, or the quotient by pi is too coarse. */
#define HUGE_ANGLE PICK(0x1p18f, 0x1p38)

/** x - n * unit * pi. The parts of pi are all positive, which keeps the sign of a zero. */
HELPER real minusHalfTurns(real x, real n, real unit) {
  x = minusProduct(x, n, unit * PICK(0x1.921fb4p+1f, 0x1.921fb54442d18p+1));
  x = minusProduct(x, n, unit * PICK(0x1.4442dp-23f, 0x1.1a62633145c06p-53));
  return madd(-n, unit * PICK(0x1.846988p-47f, 0x1.c1cd129024e08p-106), x);
}

HELPER real negateIfOdd(real x, real rounded) { return flipSign(x, toWord(rounded) << (PRECISION - 1)); }

// The angles within pi/2 of zero whose sines are sin(x) and cos(x).
HELPER real angleForSine(real x) {
  real rounded = madd(x, REAL(M_1_PI), ROUNDER);
  return negateIfOdd(minusHalfTurns(x, rounded - ROUNDER, REAL(1)), rounded);
}

HELPER real angleForCosine(real x) {
  real rounded = madd(x, REAL(M_1_PI), REAL(0.5)) + ROUNDER;
  return negateIfOdd(minusHalfTurns(x, rounded - ROUNDER - REAL(0.5), REAL(1)), rounded);
}

HELPER real sineOfReduced(real angle) {
  real square = angle * angle;
  // Adding zero keeps the sign of a zero angle.
  real sine = madd(madd(halfTurnSineTail(square), square, REAL(0)), angle, angle);
  // A few angles would round to more than 1, which makes NaN of acos(cos(x)) and sqrt(1 - s * s).
  return atLeast(atMost(sine, REAL(1)), REAL(-1));
}

BUILTIN real sin(real x) {
  real angle = angleForSine(x);
  if (RARELY(absolute(x) > HUGE_ANGLE)) angle = reduceHuge(x, 0);
  return sineOfReduced(angle);
}

BUILTIN real cos(real x) {
  real angle = angleForCosine(x);
  if (RARELY(absolute(x) > HUGE_ANGLE)) angle = reduceHuge(x, 1);
  return sineOfReduced(angle);
}

#define Quadrant PICK(FloatQuadrant, DoubleQuadrant)
/** An angle as a count of quarter turns, and the sine and cosine of what is left. */
typedef struct {
  word quarters;
  real sine, cosine;
} Quadrant;

HELPER Quadrant quadrantFrom(word quarters, real rest) {
  real square = rest * rest;
  return (Quadrant){quarters, madd(madd(sineTail(square), square, REAL(0)), rest, rest), madd(cosineTail(square), square, REAL(1))};
}

HELPER Quadrant quadrantOf(real x, bool mayBeHuge) {
  real rounded = madd(x, REAL(M_2_PI), ROUNDER), rest = minusHalfTurns(x, rounded - ROUNDER, REAL(0.5));
  word quarters = toWord(rounded);
  if (mayBeHuge && RARELY(absolute(x) > HUGE_ANGLE)) {
    real forSine = reduceHuge(x, 0), forCosine = reduceHuge(x, 1);
    bool odd = absolute(forSine) > absolute(forCosine);
    real small = odd ? -forCosine : forSine, large = odd ? forSine : forCosine;
    rest = flipSign(small, toWord(large));
    quarters = odd + 2 * isNegative(large);
  }
  return quadrantFrom(quarters, rest);
}

HELPER real tangentOf(Quadrant q) { return (q.quarters & 1 ? -q.cosine : q.sine) / (q.quarters & 1 ? q.sine : q.cosine); }

BUILTIN real tan(real x) { return tangentOf(quadrantOf(x, true)); }

BUILTIN real sincos(real x, private real* cosine) {
  Quadrant q = quadrantOf(x, true);
  *cosine = flipSign(q.quarters & 1 ? q.sine : q.cosine, (q.quarters + 1) << (PRECISION - 2));
  return flipSign(q.quarters & 1 ? q.cosine : q.sine, q.quarters << (PRECISION - 2));
}

/** x less whole turns: between -1 and 1, and exact. */
HELPER real withinOneTurn(real halfTurns) { return madd(nearestInteger(halfTurns * REAL(0.5)), REAL(-2), halfTurns); }

BUILTIN real sinpi(real x) {
  real y = withinOneTurn(x), folded = atMost(absolute(y), 1 - absolute(y));
  return withSign(sineOfReduced(folded * REAL(M_PI)), folded == 0 ? x : y);
}

BUILTIN real cospi(real x) { return sineOfReduced((REAL(0.5) - absolute(withinOneTurn(x))) * REAL(M_PI)); }

BUILTIN real tanpi(real x) {
  real y = withinOneTurn(absolute(x)), rounded = madd(y, REAL(2), ROUNDER);
  real rest = madd(rounded - ROUNDER, REAL(-0.5), y), result = tangentOf(quadrantFrom(toWord(rounded), rest * REAL(M_PI)));
  // The zeros and the poles alternate in sign.
  if (rest == 0) result = withSign(result, toReal(toWord(rounded) << (PRECISION - 2)));
  return flipSign(result, toWord(x));
}

#if PRECISION == 32
// These leave out huge angles, which the specification does not ask of them.
#define WITHOUT_HUGE_ANGLES(prefix) \
  BUILTIN float prefix##sin(float x) { return sineOfReduced(angleForSine(x)); } \
  BUILTIN float prefix##cos(float x) { return sineOfReduced(angleForCosine(x)); } \
  BUILTIN float prefix##tan(float x) { return tangentOf(quadrantOf(x, false)); }
WITHOUT_HUGE_ANGLES(native_)
WITHOUT_HUGE_ANGLES(half_)
#endif
#endif
