// Compiles the unit named by UNIT twice, with `real` as float and then as double.
//
// Main paths are table-free and straight. What is rare stands under `if (RARELY(...))`, which costs a vector of
// work-items one test and a branch that is not taken.
#include "../common.h"

/** Constants once the CPU is known: whether madd is fused, whether ldexp is one instruction, and the estimates' good bits. */
__attribute__((const)) int __glasscl_has_fma(void);
__attribute__((const)) int __glasscl_has_scale(void);
__attribute__((const)) int __glasscl_estimate_bits(void);

#define HELPER static inline __attribute__((overloadable, always_inline))
/** A large rare path. It is called lane by lane, so that the inlined code stays small. */
#define OUT_OF_LINE static __attribute__((overloadable, noinline, const))
#define RARELY(condition) __builtin_expect(condition, 0)

// A call to a built-in of another unit would stay a call until a kernel is compiled.
#define absolute __builtin_elementwise_abs
#define withSign __builtin_elementwise_copysign
#define squareRoot __builtin_elementwise_sqrt
#define nearestInteger __builtin_elementwise_roundeven
#define isNan __builtin_isnan

#define PICK(forFloat, forDouble) PICK_FOR(PRECISION, forFloat, forDouble)
#define PICK_FOR(precision, ...) PICK_AMONG(precision, __VA_ARGS__)
#define PICK_AMONG(precision, ...) PICK_##precision(__VA_ARGS__)
#define PICK_32(forFloat, forDouble) forFloat
#define PICK_64(forFloat, forDouble) forDouble

#define real PICK(float, double)
#define word PICK(uint, ulong)
#define signedWord PICK(int, long)
#define Pair PICK(FloatPair, DoublePair)
#define toReal PICK(as_float, as_double)
#define toWord PICK(as_uint, as_ulong)
#define REAL(value) ((real)(value))

#define FRACTION_BITS PICK(23, 52)
#define BIAS PICK(127, 1023)
#define SIGN_BIT ((word)1 << (PRECISION - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
/** Adding this to a small number rounds it to an integer, which the low bits of the sum then hold. */
#define ROUNDER PICK(0x1.8p23f, 0x1.8p52)
/** ln 2 in two parts. The product of the first with any exponent is exact. */
#define LN2_HIGH PICK(0x1.62e4p-1f, 0x1.62e42fefa4p-1)
#define LN2_LOW PICK(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43)

// A long polynomial runs as two chains, over the even and the odd terms, which halves its latency.
#define POLYNOMIAL(name, ...) \
  HELPER real name(real x) { \
    const real terms[] = {__VA_ARGS__}; \
    const int last = sizeof terms / sizeof(real) - 1; \
    if (last < 12) return horner(terms, last, 1, x); \
    return madd(horner(terms + 1, last - 1, 2, x * x), x, horner(terms, last, 2, x * x)); \
  }

#define PRECISION 32
#include "arithmetic.h"
#include "polynomials.h"
#include UNIT
#undef PRECISION

#define PRECISION 64
#include "arithmetic.h"
#include "polynomials.h"
#include UNIT
