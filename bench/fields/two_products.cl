// y = alpha A x + beta B x in double precision, accumulating in global memory.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void two_products(global double* a, global double* b, global double* x, global double* y, global double* partial,
                         double alpha, double beta, int n) {
  int i = get_global_id(0);
  if (i < n) {
    partial[i] = y[i] = 0;
    for (int j = 0; j < n; j++) {
      partial[i] += a[i * n + j] * x[j];
      y[i] += b[i * n + j] * x[j];
    }
    y[i] = alpha * partial[i] + beta * y[i];
  }
}
