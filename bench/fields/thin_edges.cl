// Canny's non-maximum suppression: keeps the pixels whose gradient is a peak along its own direction.
#define TG22 13573

inline int magnitude(__global const short2* gradient, int x, int y, int width, int height) {
  short2 g = gradient[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
  return abs(g.x) + abs(g.y);
}

__kernel void thin_edges(__global const short2* gradient, __global uchar* edges, int width, int height, int low, int high) {
  __local int mag[18][18];
  const int lx = get_local_id(0), ly = get_local_id(1);
  const int x = get_global_id(0), y = get_global_id(1);
  const int x0 = get_group_id(0) * 16 - 1, y0 = get_group_id(1) * 16 - 1;

  for (int i = ly * 16 + lx; i < 18 * 18; i += 256)
    mag[i / 18][i % 18] = magnitude(gradient, x0 + i % 18, y0 + i / 18, width, height);
  barrier(CLK_LOCAL_MEM_FENCE);

  if (x < width && y < height) {
    int m = mag[ly + 1][lx + 1];
    uchar kind = 0;
    if (m > low) {
      short2 g = gradient[y * width + x];
      int ax = abs(g.x), ay = (int)abs(g.y) << 15;
      int tg22 = ax * TG22, tg67 = tg22 + (ax << 16);
      bool peak;
      if (ay < tg22) {
        peak = m > mag[ly + 1][lx] && m >= mag[ly + 1][lx + 2];
      } else if (ay > tg67) {
        peak = m > mag[ly][lx + 1] && m >= mag[ly + 2][lx + 1];
      } else {
        int s = (g.x ^ g.y) < 0 ? -1 : 1;
        peak = m > mag[ly][lx + 1 - s] && m > mag[ly + 2][lx + 1 + s];
      }
      if (peak) kind = m > high ? 2 : 1;
    }
    edges[y * width + x] = kind;
  }
}
