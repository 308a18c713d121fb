// 2x2 pooling of many planes.
kernel void max_pool(global const float* in, global float* out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1), plane = get_global_id(2);
  float most = -INFINITY;
  for (int dy = 0; dy < 2; dy++)
    for (int dx = 0; dx < 2; dx++) most = fmax(most, in[(plane * h + 2 * y + dy) * w + 2 * x + dx]);
  out[(plane * (h / 2) + y) * (w / 2) + x] = most;
}
