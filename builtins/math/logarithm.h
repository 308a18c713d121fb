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

/** log(1 + rest) / 2, to 3 more bits than a float has, or 9 more than a double. `low` may be a hundredth of `high`. */
HELPER Pair halfLogPair(real rest) {
  // It is atanh(s) = s + s^3/3 + ..., where s = rest / (rest + 2).
  real inverse = 1 / (rest + 2), s = rest * inverse, square = s * s, cube = square * s;
  real sLow = minusProduct(madd(s, REAL(-2), rest), s, rest) * inverse;
#if PRECISION == 32
  return (Pair){s, madd(atanhTail(square), cube, sLow)};
#else
  real cubeLow = madd(productError(s, s), s, productError(square, s)), high = madd(cube, 1.0 / 3, s);
  real low = madd(cubeLow, 1.0 / 3, minusProduct(s - high, cube, -1.0 / 3)) + madd(sLow, square, sLow);
  return (Pair){high, madd(atanhTail(square), cube * square, low)};
#endif
}
