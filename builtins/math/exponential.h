// The steps of an exponential: take whole powers of two out of the argument, and put them back into the result.

#define Reduced PICK(FloatReduced, DoubleReduced)
/** An argument as n * ln 2 + rest. The low bits of `rounded` hold n. */
typedef struct {
  real rest, rounded;
} Reduced;

/** Below this in magnitude, exp is a normal number. */
#define EXP_NORMAL_LIMIT PICK(86.5f, 707.5)
/** Past this in magnitude, exp is zero or infinite with room to spare. */
#define EXP_FINITE_LIMIT PICK(150.0f, 1300.0)

HELPER Reduced reduceByLn2(real x) {
  real rounded = madd(x, REAL(M_LOG2E), ROUNDER), n = rounded - ROUNDER;
  return (Reduced){madd(n, -LN2_LOW, madd(n, -LN2_HIGH, x)), rounded};
}

HELPER Reduced reduceByLn2(Pair x) {
  real rounded = madd(x.high + x.low, REAL(M_LOG2E), ROUNDER), n = rounded - ROUNDER;
  return (Reduced){madd(n, -LN2_HIGH, x.high) + madd(n, -LN2_LOW, x.low), rounded};
}

/** value * 2^n, where the result is known to be normal. A NaN does not survive. */
HELPER real scaleNormal(real value, real rounded) { return toReal(toWord(value) + (toWord(rounded) << FRACTION_BITS)); }

HELPER int exponentOf(real rounded) { return (int)(toWord(rounded) - toWord(ROUNDER)); }

/** value * 2^n for any argument x of exp, from which n was taken. */
HELPER real scaleAnywhere(real value, real rounded, real x) {
  real beyond = atLeast(x * REAL(INFINITY), REAL(0));
  return absolute(x) < EXP_FINITE_LIMIT ? scaleWidely(value, exponentOf(rounded)) : beyond;
}

/** Where scaling by any power of two is one instruction, an argument is only kept in bounds, and has no rare path. */
HELPER real boundArgument(real argument, real toNatural) {
  real limit = EXP_FINITE_LIMIT / toNatural;
  return __glasscl_has_scale() ? atLeast(atMost(argument, limit), -limit) : argument;
}

/** value * 2^n, where argument * toNatural is what exp would be given. It must have been through boundArgument. */
HELPER real scaleExponential(real value, real rounded, real argument, real toNatural) {
  if (__glasscl_has_scale()) return __builtin_elementwise_ldexp(value, exponentOf(rounded));
  if (RARELY(!(absolute(argument) < EXP_NORMAL_LIMIT / toNatural))) return scaleAnywhere(value, rounded, argument * toNatural);
  return scaleNormal(value, rounded);
}

HELPER real expOfRest(real rest) { return madd(expTail(rest), rest, REAL(1)); }

HELPER real expm1OfRest(real rest) { return madd(expm1Tail(rest), rest * rest, rest); }

/** expm1, where 2^n is normal. The sign of a zero is lost. */
HELPER real expm1Normal(Reduced x) {
  real power = scaleNormal(REAL(1), x.rounded);
  return madd(power, expm1OfRest(x.rest), power - 1);
}
