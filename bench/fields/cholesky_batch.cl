// The Cholesky factors of many small shifted symmetric matrices in double precision, one group to a matrix.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define NB 32

__kernel void cholesky_batch(__global const double* A, __global double* factor, const int n, const double shift) {
  __local double sA[NB][NB + 1];
  const int tx = get_local_id(0);
  A += get_group_id(0) * n * n;
  factor += get_group_id(0) * n * n;

  if (tx < n)
    for (int j = 0; j < n; j++) sA[tx][j] = A[j * n + tx] + (j == tx ? shift : 0.0);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int k = 0; k < n; k++) {
    if (tx == k) sA[k][k] = sqrt(sA[k][k]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tx > k && tx < n) sA[tx][k] /= sA[k][k];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tx > k && tx < n)
      for (int j = k + 1; j <= tx; j++) sA[tx][j] -= sA[tx][k] * sA[j][k];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (tx < n)
    for (int j = 0; j < n; j++) factor[j * n + tx] = j <= tx ? sA[tx][j] : 0.0;
}
