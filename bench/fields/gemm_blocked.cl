// A matrix product with a 4x4 tile of results for each work-item, staged through local memory.
kernel void gemm_blocked(global const float* a, global const float* b, global float* c, int m, int n, int k) {
  local float ta[16][64], tb[16][64];
  int lx = get_local_id(0), ly = get_local_id(1), id = ly * 16 + lx;
  int top = get_group_id(1) * 64, left = get_group_id(0) * 64;
  float sum[4][4] = {{0}};
  for (int t = 0; t < k; t += 16) {
    for (int i = id; i < 1024; i += 256) {
      ta[i % 16][i / 16] = a[(top + i / 16) * k + t + i % 16];
      tb[i / 64][i % 64] = b[(t + i / 64) * n + left + i % 64];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 16; j++)
      for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) sum[y][x] += ta[j][ly * 4 + y] * tb[j][lx * 4 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int y = 0; y < 4; y++)
    for (int x = 0; x < 4; x++) c[(top + ly * 4 + y) * n + left + lx * 4 + x] = sum[y][x];
}
