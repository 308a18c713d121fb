// The median of each 3x3 neighbourhood of a grey image, by sorting a private array.
kernel void median_filter(global const uchar* in, global uchar* out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1), n = 0;
  uchar window[9];
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) window[n++] = in[min(max(y + dy, 0), h - 1) * w + min(max(x + dx, 0), w - 1)];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++)
      if (window[j] < window[i]) {
        uchar lower = window[j];
        window[j] = window[i];
        window[i] = lower;
      }
  out[y * w + x] = window[4];
}
