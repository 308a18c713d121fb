// A 5x5 box filter staged through a local tile with a halo.
kernel void blur_tile(global const float* in, global float* out, int w, int h) {
  local float tile[12][36];
  int lx = get_local_id(0), ly = get_local_id(1);
  for (int i = ly * 32 + lx; i < 12 * 36; i += 256) {
    int sx = get_group_id(0) * 32 + i % 36 - 2, sy = get_group_id(1) * 8 + i / 36 - 2;
    tile[i / 36][i % 36] = sx >= 0 && sx < w && sy >= 0 && sy < h ? in[sy * w + sx] : 0.0f;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++) sum += tile[ly + dy][lx + dx];
  if (get_global_id(0) < w && get_global_id(1) < h) out[get_global_id(1) * w + get_global_id(0)] = sum / 25.0f;
}
