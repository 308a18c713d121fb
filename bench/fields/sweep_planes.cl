// A seven-point stencil that marches along z, with the current plane in local memory.
kernel void sweep_planes(global const float* in, global float* out, int nx, int ny, int nz) {
  local float plane[10][10];
  int x = get_global_id(0) + 1, y = get_global_id(1) + 1, i = get_local_id(0) + 1, j = get_local_id(1) + 1, at = y * nx + x;
  float below = in[at], here = in[at + nx * ny];
  for (int z = 1; z < nz - 1; z++) {
    at += nx * ny;
    float above = in[at + nx * ny];
    plane[j][i] = here;
    if (i == 1) plane[j][0] = in[at - 1], plane[j][9] = in[at + 8];
    if (j == 1) plane[0][i] = in[at - nx], plane[9][i] = in[at + 8 * nx];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = 0.4f * here + 0.1f * (below + above + plane[j][i - 1] + plane[j][i + 1] + plane[j - 1][i] + plane[j + 1][i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    below = here, here = above;
  }
}
