// Relational functions. The comparison operators already give 1 for a true scalar and -1 for a true lane.
#include "common.h"

#define SMALLEST_NORMAL_half HALF_MIN
#define SMALLEST_NORMAL_float FLT_MIN
#define SMALLEST_NORMAL_double DBL_MIN

#define TESTS(T, RESULT, BITS_OF, SMALLEST) \
  BUILTIN RESULT isequal(T x, T y) { return x == y; } \
  BUILTIN RESULT isnotequal(T x, T y) { return x != y; } \
  BUILTIN RESULT isgreater(T x, T y) { return x > y; } \
  BUILTIN RESULT isgreaterequal(T x, T y) { return x >= y; } \
  BUILTIN RESULT isless(T x, T y) { return x < y; } \
  BUILTIN RESULT islessequal(T x, T y) { return x <= y; } \
  BUILTIN RESULT islessgreater(T x, T y) { return (x < y) | (x > y); } \
  BUILTIN RESULT isordered(T x, T y) { return (x == x) & (y == y); } \
  BUILTIN RESULT isunordered(T x, T y) { return (x != x) | (y != y); } \
  BUILTIN RESULT isnan(T x) { return x != x; } \
  BUILTIN RESULT isinf(T x) { return __builtin_elementwise_abs(x) == (T)INFINITY; } \
  BUILTIN RESULT isfinite(T x) { return __builtin_elementwise_abs(x) < (T)INFINITY; } \
  BUILTIN RESULT isnormal(T x) { return isfinite(x) & (__builtin_elementwise_abs(x) >= (T)SMALLEST); } \
  BUILTIN RESULT signbit(T x) { return as_##BITS_OF(x) < (BITS_OF)0; }
#define VECTOR_TESTS(N, T, S) TESTS(T##N, S##N, S##N, SMALLEST_NORMAL_##T)
#define FLOAT_TYPE(T, S, U) TESTS(T, int, S, SMALLEST_NORMAL_##T) EACH_VECTOR_WIDTH(VECTOR_TESTS, T, S)
EACH_FLOAT(FLOAT_TYPE)

#define VECTOR_SIGNS(N, T) \
  BUILTIN int any(T##N x) { \
    T bits = 0; \
    _Pragma("unroll") for (int lane = 0; lane < N; lane++) bits |= x[lane]; \
    return bits < 0; \
  } \
  BUILTIN int all(T##N x) { return !any(~x); }
#define SIGNED_TYPE(T, S, U) \
  BUILTIN int any(T x) { return x < 0; } \
  BUILTIN int all(T x) { return x < 0; } \
  EACH_VECTOR_WIDTH(VECTOR_SIGNS, T)
EACH_SIGNED(SIGNED_TYPE)
