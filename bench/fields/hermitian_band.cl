// Multiplies a strided vector by a Hermitian band matrix of double-precision complex numbers.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { double re; double im; } cplx;

inline void MultiplyAdd(cplx* c, const cplx a, const cplx b) {
  c->re += a.re * b.re - a.im * b.im;
  c->im += a.re * b.im + a.im * b.re;
}

inline cplx LoadElement(const __global cplx* restrict a, const int i, const int j, const int lda, const int k, const int upper) {
  const bool stored = upper ? i <= j : i >= j;
  const int row = stored ? i : j, col = stored ? j : i;
  cplx value = a[col * lda + (upper ? k : 0) + row - col];
  if (i == j) { value.im = 0.0; }
  else if (!stored) { value.im = -value.im; }
  return value;
}

__kernel void hermitian_band(const int n, const int k, const double2 alpha, const __global cplx* restrict a, const int lda,
                             const __global cplx* restrict x, const int incx, __global cplx* y, const int upper) {
  const int i = get_global_id(0);
  if (i < n) {
    cplx sum = {0.0, 0.0}, result = {0.0, 0.0};
    for (int j = max(0, i - k); j < min(n, i + k + 1); ++j) {
      MultiplyAdd(&sum, LoadElement(a, i, j, lda, k, upper), x[j * incx]);
    }
    MultiplyAdd(&result, (cplx){alpha.x, alpha.y}, sum);
    y[i] = result;
  }
}
