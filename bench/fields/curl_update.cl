// Finite-difference electromagnetics: updates the electric field in lossy materials from the curl of the magnetic field.
#define IDX(i, j, k) (((k) * ny + (j)) * nx + (i))

__kernel void curl_update(__global float* Ex, __global float* Ey, __global float* Ez,
                          __global const float* Hx, __global const float* Hy, __global const float* Hz,
                          __global const uchar* material, __constant float2* coefficients, int nx, int ny, int nz) {
  int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
  if (i >= nx || j >= ny || k >= nz) return;
  int n = IDX(i, j, k);
  float ca = coefficients[material[n]].x, cb = coefficients[material[n]].y;

  if (j > 0 && k > 0) Ex[n] = ca * Ex[n] + cb * (Hz[n] - Hz[IDX(i, j - 1, k)] - Hy[n] + Hy[IDX(i, j, k - 1)]);
  if (i > 0 && k > 0) Ey[n] = ca * Ey[n] + cb * (Hx[n] - Hx[IDX(i, j, k - 1)] - Hz[n] + Hz[IDX(i - 1, j, k)]);
  if (i > 0 && j > 0) Ez[n] = ca * Ez[n] + cb * (Hy[n] - Hy[IDX(i - 1, j, k)] - Hx[n] + Hx[IDX(i, j - 1, k)]);
}
