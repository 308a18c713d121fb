/**
 * Measures a one-argument float function on all 2^32 inputs. The reference is the double function, in the same
 * kernel; the sampled test holds that within a few of its own ULPs of MPFR, which are 2^-29 of a float's.
 */
import { compile } from "../../dist/index.js";

const ITEMS = 2 ** 14;
const LAUNCHES = 64;
const STEPS = 2 ** 32 / ITEMS / LAUNCHES;

function sweepSource({ call, reference, loose, largest, bounded }) {
  return `
    float tested(float x) { float other; int integer; return (${call}); }
    double reference(double x) { double other; int integer; return (${reference}); }

    float errorAt(float x) {
      ${largest ? `if (fabs(x) > ${largest}) return 0;` : ""}
      float result = tested(x);
      double exact = reference(x);
      float nearest = exact;
      // Most inputs are so small or large that this holds for a whole vector, which then skips the rest.
      if (__builtin_expect((as_uint(result) == as_uint(nearest)) | (isnan(result) & isnan(nearest)), 1)) return 0;
      double inverseUlp = as_double((2069UL << 52) - (as_ulong(max(fabs(exact), 0x1p-126)) & (0x7ffUL << 52)));
      // An infinity stands for 2^128, so that a result on the wrong side of the overflow threshold is measured too.
      float error = fabs(clamp((double)result, -0x1p128, 0x1p128) - clamp(exact, -0x1p128, 0x1p128)) * inverseUlp;
      if (signbit(result) != signbit(nearest) || (fabs(exact) >= 0x1p128 && result != nearest)) error = INFINITY;
      ${bounded ? "if (fabs(result) > 1) error = INFINITY;" : ""}
      if (isnan(result) || isnan(exact)) error = INFINITY;
      ${loose ? "if (fabs(x) < FLT_MIN || fabs(nearest) < FLT_MIN * 1.001f || fabs(exact) > FLT_MAX / 1.001 && fabs(exact) < FLT_MAX * 1.001) error = 0;" : ""}
      return error;
    }

    // Code is tuned anew for each value of an integer argument, but not of a buffer's contents.
    kernel void sweep(global float* errors, global float* inputs, global const uint* first) {
      uint i = get_global_id(0);
      float worst = errors[i], at = inputs[i];
      for (uint step = 0; step < ${STEPS}; step++) {
        float x = as_float(*first + step * ${ITEMS} + i), error = errorAt(x);
        if (error > worst) { worst = error; at = x; }
      }
      errors[i] = worst;
      inputs[i] = at;
    }`;
}

/** The worst error in ULPs of a result that is not correctly rounded, and an input that has it. */
export async function sweep(row) {
  const kernel = (await compile(sweepSource(row), { options: "-w" })).kernel("sweep", { tier: "tuned" });
  const [errors, inputs] = [new Float32Array(ITEMS), new Float32Array(ITEMS)];
  for (let launch = 0; launch < LAUNCHES; launch++) {
    await kernel.run({ global: [ITEMS] }, { errors, inputs, first: Uint32Array.of(launch * STEPS * ITEMS) });
  }
  const error = Math.max(...errors);
  return { error, input: [inputs[errors.indexOf(error)]] };
}
