// A step of a QR factorisation: applies a Householder reflection to each column of a matrix of doubles.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

void sumReduce(__local double* sums, int lid, int size) {
  for (int active = size >> 1; active > 0; active >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < active) sums[lid] += sums[lid + active];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

__kernel void reflect_columns(__global const double* A, __global const double* v, __global double* result,
                              int m, int lda, double tau, __local double* sums) {
  const int lid = get_local_id(0), size = get_local_size(0);
  A += get_group_id(0) * lda;
  result += get_group_id(0) * lda;

  double sum = 0.0;
  for (int i = lid; i < m; i += size) sum += (i == 0 ? 1.0 : v[i]) * A[i];
  sums[lid] = sum;
  sumReduce(sums, lid, size);

  const double z = tau * sums[0];
  for (int i = lid; i < m; i += size) result[i] = A[i] - z * (i == 0 ? 1.0 : v[i]);
}
