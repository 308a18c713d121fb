// Harris's corner measure: products of gradients are kept in a local tile and summed along rows, then columns.
#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

static float pixel(__global const uchar* image, int x, int y, int cols, int rows) {
  return image[mad24(clamp(y, 0, rows - 1), cols, clamp(x, 0, cols - 1))] * (1.0f / 255.0f);
}

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void corner_response(__global const uchar* image, __global float* response, int cols, int rows, float k) {
  __local float2 gradient[SPAN][SPAN];
  __local float xx[SPAN][TILE], xy[SPAN][TILE], yy[SPAN][TILE];
  const int lx = get_local_id(0), ly = get_local_id(1);
  const int gx = get_global_id(0), gy = get_global_id(1);

  for (int j = ly; j < SPAN; j += TILE)
    for (int i = lx; i < SPAN; i += TILE) {
      int x = gx - lx + i - RADIUS, y = gy - ly + j - RADIUS;
      gradient[j][i] = (float2)(pixel(image, x + 1, y, cols, rows) - pixel(image, x - 1, y, cols, rows),
                                pixel(image, x, y + 1, cols, rows) - pixel(image, x, y - 1, cols, rows));
    }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int j = ly; j < SPAN; j += TILE) {
    float a = 0.0f, b = 0.0f, c = 0.0f;
    for (int i = 0; i <= 2 * RADIUS; i++) {
      float2 g = gradient[j][lx + i];
      a = mad(g.x, g.x, a);
      b = mad(g.x, g.y, b);
      c = mad(g.y, g.y, c);
    }
    xx[j][lx] = a;
    xy[j][lx] = b;
    yy[j][lx] = c;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  float a = 0.0f, b = 0.0f, c = 0.0f;
  for (int j = 0; j <= 2 * RADIUS; j++) {
    a += xx[ly + j][lx];
    b += xy[ly + j][lx];
    c += yy[ly + j][lx];
  }
  if (gx < cols && gy < rows) response[gy * cols + gx] = a * c - b * b - k * (a + c) * (a + c);
}
