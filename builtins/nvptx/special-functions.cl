// What a GPU's special function unit does in one instruction. All other math is the same code as on a CPU.
#include "nvptx.h"

int NVPTX(has_fma)(void) { return 1; }
int NVPTX(estimate_bits)(void) { return 22; }

#define UNARY(name, VALUE) \
  float NVPTX(name##_float)(float x) { return VALUE; }
#define QUICK(instruction, x) __nvvm_##instruction##_approx_ftz_f(x)

// Its relative error is at most 2^-22.9, which is within rsqrt's 2 ULP, and it keeps denormals.
UNARY(rsqrt, __nvvm_rsqrt_approx_f(x))

float NVPTX(rsqrt_estimate)(float x) { return QUICK(rsqrt, x); }
float NVPTX(reciprocal_estimate)(float x) { return QUICK(rcp, x); }

UNARY(native_rsqrt, QUICK(rsqrt, x))
UNARY(native_recip, QUICK(rcp, x))
UNARY(native_sqrt, QUICK(sqrt, x))
UNARY(native_sin, QUICK(sin, x))
UNARY(native_cos, QUICK(cos, x))
UNARY(native_exp, QUICK(ex2, x * M_LOG2E_F))
UNARY(native_exp2, QUICK(ex2, x))
UNARY(native_exp10, QUICK(ex2, x * (float)(M_LN10 / M_LN2)))
UNARY(native_log, QUICK(lg2, x) * M_LN2_F)
UNARY(native_log2, QUICK(lg2, x))
UNARY(native_log10, QUICK(lg2, x) * (float)(M_LN2 / M_LN10))

float NVPTX(native_divide_float_float)(float x, float y) { return x * QUICK(rcp, y); }
float NVPTX(native_powr_float_float)(float x, float y) { return QUICK(ex2, y * QUICK(lg2, x)); }
