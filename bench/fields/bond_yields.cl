// The yield of each bond by Newton's method in double precision, with its duration and convexity.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { double yield, duration, convexity; } Result;

double presentValue(double coupon, int periods, double accrued, double y, double* first, double* second) {
  double value = 0.0;
  *first = *second = 0.0;
  for (int k = 1; k <= periods; k++) {
    double t = 0.5 * (k - accrued);
    double flow = 0.5 * coupon;
    if (k == periods) flow += 100.0;
    double discounted = flow * exp(-y * t);
    value += discounted;
    *first -= t * discounted;
    *second += t * t * discounted;
  }
  return value;
}

__kernel void bond_yields(__global const double* coupon, __global const double* price, __global const double* accrued,
                          __global const int* periods, __global Result* results, int count) {
  int i = get_global_id(0);
  if (i < count) {
    double y = coupon[i] / price[i], first, second, step;
    int iterations = 0;
    do {
      step = (presentValue(coupon[i], periods[i], accrued[i], y, &first, &second) - price[i]) / first;
      y -= step;
    } while (fabs(step) > 1e-10 && ++iterations < 20);
    results[i].yield = y;
    results[i].duration = -first / price[i];
    results[i].convexity = second / price[i];
  }
}
