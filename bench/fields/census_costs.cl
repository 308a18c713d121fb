// Stereo: the disparity whose bit signatures differ least over a small window.
kernel void census_costs(global const ulong* left, global const ulong* right, global uchar* disparity, int w, int h, int range) {
  int x = get_global_id(0), y = get_global_id(1), best = INT_MAX, chosen = 0;
  for (int d = 0; d < range && d <= x; d++) {
    int cost = 0;
    for (int v = max(y - 1, 0); v <= min(y + 1, h - 1); v++) cost += popcount(left[v * w + x] ^ right[v * w + x - d]);
    if (cost < best) best = cost, chosen = d;
  }
  disparity[y * w + x] = chosen;
}
