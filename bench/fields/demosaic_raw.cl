// Turns a 12-bit Bayer mosaic into 8-bit colour, by gradient-corrected interpolation.
inline int mirror(int i, int n) { return i < 0 ? -i : (i >= n ? 2 * n - 2 - i : i); }
#define P(dx, dy) ((int)raw[mirror(y + (dy), height) * width + mirror(x + (dx), width)])

__kernel void demosaic_raw(__global const ushort* raw, __global uchar4* rgba, int width, int height, int black) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if (x >= width || y >= height) return;

  const int c = P(0, 0);
  const int h1 = P(-1, 0) + P(1, 0), v1 = P(0, -1) + P(0, 1);
  const int h2 = P(-2, 0) + P(2, 0), v2 = P(0, -2) + P(0, 2);
  const int d = P(-1, -1) + P(1, -1) + P(-1, 1) + P(1, 1);
  int r, g, b;

  if ((x & 1) == (y & 1)) {
    int opposite = (12 * c + 4 * d - 3 * (h2 + v2)) / 16;
    g = (4 * c + 2 * (h1 + v1) - h2 - v2) / 8;
    if (y & 1) { b = c; r = opposite; }
    else { r = c; b = opposite; }
  } else {
    int along = (10 * c + 8 * h1 - 2 * h2 - 2 * d + v2) / 16;
    int across = (10 * c + 8 * v1 - 2 * v2 - 2 * d + h2) / 16;
    g = c;
    r = (y & 1) ? across : along;
    b = (y & 1) ? along : across;
  }
  rgba[y * width + x] = convert_uchar4_sat(((int4)(r, g, b, 8191) - black) >> 4);
}
