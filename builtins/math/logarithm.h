// The steps of a logarithm: split the argument into a power of two and a number near 1, and take the log of that.

#define Split PICK(FloatSplit, DoubleSplit)
/**
 * An argument as 2^exponent * (1 + rest), with 1 + rest between sqrt(1/2) and sqrt(2). Where the logarithm is
 * infinite or NaN, so is the exponent; the rest is always finite.
 */
typedef struct {
  real exponent, rest;
} Split;

HELPER Split splitNormal(word bits) {
  const word lowest = toWord(REAL(M_SQRT1_2));
  word offset = bits - lowest;
#if PRECISION == 32
  real exponent = (int)offset >> FRACTION_BITS;
#else
  // Before AVX-512, a vector of longs has no arithmetic shift and no conversion to double.
  real exponent = toReal((offset >> FRACTION_BITS) ^ toWord(0x1p52 + 2048)) - (0x1p52 + 2048);
#endif
  return (Split){exponent, toReal((offset & FRACTION_MASK) + lowest) - 1};
}

HELPER bool isPositiveNormal(real x) { return toWord(x) - (FRACTION_MASK + 1) < (word)(2 * BIAS) << FRACTION_BITS; }

HELPER Split splitForLog(real x) {
  if (RARELY(!isPositiveNormal(x))) {
    Split s = splitNormal(toWord(x * withExponent((word)(BIAS + FRACTION_BITS))));
    real special = x == 0 ? -INFINITY : x > 0 ? x : NAN;
    return (Split){((x > 0) & (x < 1)) ? s.exponent - FRACTION_BITS : special, s.rest};
  }
  return splitNormal(toWord(x));
}

/** log(1 + rest) - rest + addend. A double would need 20 terms in `rest`, so it divides, and needs 7. */
HELPER real logCurve(real rest, real addend) {
#if PRECISION == 32
  return madd(logTail(rest), rest * rest, addend);
#else
  real s = rest / (rest + 2), square = s * s;
  return madd(s, madd(logTail(square), square, -rest), addend);
#endif
}

/** The log to about 4 more bits than a float has, or 9 more than a double. `low` may be a hundredth of `high`. */
HELPER Pair logPair(Split x) {
  // log(1 + rest) = 2 atanh(s) = 2s + 2/3 s^3 + ..., where s = rest / (rest + 2).
  real inverse = 1 / (x.rest + 2), s = x.rest * inverse, square = s * s, cube = square * s;
  real sLow = minusProduct(madd(s, REAL(-2), x.rest), s, x.rest) * inverse;
  Pair sum = orderedSum(x.exponent * LN2_HIGH, 2 * s);
  real low = madd(sLow, madd(square, REAL(2), REAL(2)), madd(x.exponent, LN2_LOW, sum.low));
#if PRECISION == 32
  return (Pair){sum.high, madd(logPairTail(square), cube, low)};
#else
  real cubeLow = madd(productError(s, s), s, productError(square, s));
  real high = madd(cube, 2.0 / 3, sum.high);
  low += madd(cubeLow, 2.0 / 3, minusProduct(sum.high - high, cube, -2.0 / 3));
  return (Pair){high, madd(logPairTail(square), cube * square, low)};
#endif
}

HELPER Pair timesReal(Pair a, real b) { return (Pair){a.high * b, madd(a.low, b, productError(a.high, b))}; }
