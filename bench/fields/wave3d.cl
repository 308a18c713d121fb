// A second-order wave step on a 3-D grid in double precision.
kernel void wave3d(global const double* now, global const double* before, global double* next, int nx, int ny, int nz, double c) {
  size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), at = (z * ny + y) * nx + x;
  if (x == 0 || y == 0 || z == 0 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
  double around = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] + now[at - nx * ny] + now[at + nx * ny];
  next[at] = 2.0 * now[at] - before[at] + c * (around - 6.0 * now[at]);
}
