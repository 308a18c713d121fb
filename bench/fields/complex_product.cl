// C = alpha A B^H for column-major complex matrices in double precision, in guarded 8x8 tiles.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double2 cdouble;

inline cdouble cmul(cdouble a, cdouble b) { return (cdouble)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
inline cdouble conjugate(cdouble a) { return (cdouble)(a.x, -a.y); }

__kernel void complex_product(__global const cdouble* A, __global const cdouble* B, __global cdouble* C,
                              const int M, const int N, const int K, const cdouble alpha) {
  __local cdouble As[TS][TS], Bs[TS][TS];
  const int tx = get_local_id(0), ty = get_local_id(1);
  const int row = get_global_id(0), col = get_global_id(1);
  const int bRow = get_group_id(1) * TS + tx;
  cdouble acc = (cdouble)(0.0, 0.0);

  for (int k0 = 0; k0 < K; k0 += TS) {
    As[ty][tx] = (row < M && k0 + ty < K) ? A[(k0 + ty) * M + row] : (cdouble)(0.0);
    Bs[ty][tx] = (bRow < N && k0 + ty < K) ? conjugate(B[(k0 + ty) * N + bRow]) : (cdouble)(0.0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TS; k++) acc += cmul(As[k][tx], Bs[k][ty]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < M && col < N) C[col * M + row] = cmul(alpha, acc);
}
