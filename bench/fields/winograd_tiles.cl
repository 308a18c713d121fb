// The input transform of Winograd's 3x3 convolution: overlapping 4x4 patches go out to sixteen matrices.
__kernel void winograd_tiles(__global const float* restrict input, __global float* restrict V,
                             int C, int H, int W, int tilesX, int tilesY) {
  const int tx = get_global_id(0), ty = get_global_id(1), c = get_global_id(2);
  if (tx >= tilesX || ty >= tilesY) return;

  float d[4][4], t[4][4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
#pragma unroll
    for (int j = 0; j < 4; j++) {
      int y = 2 * ty - 1 + i, x = 2 * tx - 1 + j;
      d[i][j] = (y >= 0 && y < H && x >= 0 && x < W) ? input[(c * H + y) * W + x] : 0.0f;
    }
  }
  for (int j = 0; j < 4; j++) {
    t[0][j] = d[0][j] - d[2][j];
    t[1][j] = d[1][j] + d[2][j];
    t[2][j] = d[2][j] - d[1][j];
    t[3][j] = d[1][j] - d[3][j];
  }
  const int stride = C * tilesX * tilesY;
  __global float* out = V + (c * tilesY + ty) * tilesX + tx;
  for (int i = 0; i < 4; i++) {
    out[(4 * i + 0) * stride] = t[i][0] - t[i][2];
    out[(4 * i + 1) * stride] = t[i][1] + t[i][2];
    out[(4 * i + 2) * stride] = t[i][2] - t[i][1];
    out[(4 * i + 3) * stride] = t[i][1] - t[i][3];
  }
}
