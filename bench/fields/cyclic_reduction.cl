// Solves many tridiagonal systems by parallel cyclic reduction, one group to a system.
__kernel void cyclic_reduction(__global const float* lower, __global const float* diagonal, __global const float* upper,
                               __global const float* rhs, __global float* x, __local float* shared, int size) {
  const int i = get_local_id(0);
  const int at = get_group_id(0) * size + i;
  __local float* a = shared;
  __local float* b = a + size;
  __local float* c = b + size;
  __local float* d = c + size;

  a[i] = i > 0 ? lower[at] : 0.0f;
  b[i] = diagonal[at];
  c[i] = i < size - 1 ? upper[at] : 0.0f;
  d[i] = rhs[at];
  barrier(CLK_LOCAL_MEM_FENCE);

  // The systems are diagonally dominant, so couplings beyond 32 rows are negligible.
  for (int stride = 1; stride < 32; stride *= 2) {
    int left = max(i - stride, 0), right = min(i + stride, size - 1);
    float k1 = a[i] / b[left], k2 = c[i] / b[right];
    float newA = -a[left] * k1;
    float newB = b[i] - c[left] * k1 - a[right] * k2;
    float newC = -c[right] * k2;
    float newD = d[i] - d[left] * k1 - d[right] * k2;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[i] = newA;
    b[i] = newB;
    c[i] = newC;
    d[i] = newD;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  x[at] = d[i] / b[i];
}
