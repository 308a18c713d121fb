// Arithmetic on `real` that the math built-ins share. All of it holds whether or not the CPU fuses madd.

/** A number with more precision than one real has: the sum of two. */
typedef struct {
  real high, low;
} Pair;

HELPER real madd(real a, real b, real c) {
#pragma OPENCL FP_CONTRACT ON
  return a * b + c;
}

/** The polynomial whose coefficients are every `step`th of terms[0] to terms[last]. */
HELPER real horner(const real* terms, int last, int step, real x) {
  int top = last - last % step;
  real sum = terms[top];
#pragma unroll
  for (int i = top - step; i >= 0; i -= step) sum = madd(sum, x, terms[i]);
  return sum;
}

// One instruction each. A NaN in x stays.
HELPER real atMost(real x, real bound) { return bound < x ? bound : x; }
HELPER real atLeast(real x, real bound) { return bound > x ? bound : x; }

HELPER bool isNegative(real x) { return (signedWord)toWord(x) < 0; }

/** x, negated if the sign bit of `bits` is set. */
HELPER real flipSign(real x, word bits) { return toReal(toWord(x) ^ (bits & SIGN_BIT)); }

/** The normal number whose exponent field holds the low bits of `biased`. */
HELPER real withExponent(word biased) { return toReal(biased << FRACTION_BITS); }

/** x * 2^n with one rounding, for x near 1 and |n| < 2 * BIAS - 8. Only the low 32 bits of n count. */
HELPER real scaleWidely(real x, int n) {
  return x * withExponent((word)(uint)((n >> 1) + BIAS)) * withExponent((word)(uint)(n - (n >> 1) + BIAS));
}

/** x rounded to half of its bits. */
HELPER real upperHalf(real x) {
  const word unit = (word)1 << PICK(12, 27);
  return toReal((toWord(x) + unit / 2) & -unit);
}

/** What rounding took from a * b (Dekker's product, where there is no FMA). */
HELPER real productError(real a, real b) {
  if (__glasscl_has_fma()) return madd(a, b, -(a * b));
  real a1 = upperHalf(a), a2 = a - a1, b1 = upperHalf(b), b2 = b - b1;
  return a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2;
}

/** x - a * b, with no loss where the two cancel. */
HELPER real minusProduct(real x, real a, real b) {
  return __glasscl_has_fma() ? madd(-a, b, x) : x - a * b - productError(a, b);
}

HELPER Pair timesReal(Pair a, real b) { return (Pair){a.high * b, madd(a.low, b, productError(a.high, b))}; }

/** a + b exactly, if a is zero or has no smaller an exponent than b. */
HELPER Pair orderedSum(real a, real b) {
  real sum = a + b;
  return (Pair){sum, a - sum + b};
}
