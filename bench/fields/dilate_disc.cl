// Grey dilation by a disc, with mirrored borders.
int mirror(int i, int n) { return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i; }

kernel void dilate_disc(global const ushort* in, global ushort* out, int w, int h, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  ushort most = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++)
      if (dx * dx + dy * dy <= radius * radius) most = max(most, in[mirror(y + dy, h) * w + mirror(x + dx, w)]);
  out[y * w + x] = most;
}
