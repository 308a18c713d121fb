// Texture compression: each 4x4 block becomes two 16-bit colours and sixteen two-bit indices.
uint pack565(int4 c) { return ((c.x >> 3) << 11) | ((c.y >> 2) << 5) | (c.z >> 3); }

int distance2(int4 a, int4 b) {
  int4 d = a - b;
  return d.x * d.x + d.y * d.y + d.z * d.z;
}

__kernel void compress_texture(__global const uchar4* image, __global uint2* blocks, int blocksX, int blocksY) {
  const int bx = get_global_id(0), by = get_global_id(1);
  if (bx >= blocksX || by >= blocksY) return;

  uchar4 texels[16];
  uchar4 lo = (uchar4)(255), hi = (uchar4)(0);
  for (int i = 0; i < 16; i++) {
    texels[i] = image[(by * 4 + i / 4) * blocksX * 4 + bx * 4 + i % 4];
    lo = min(lo, texels[i]);
    hi = max(hi, texels[i]);
  }

  int4 inset = convert_int4(hi - lo) >> 4;
  int4 palette[4];
  palette[0] = convert_int4(hi) - inset;
  palette[1] = convert_int4(lo) + inset;
  palette[2] = (2 * palette[0] + palette[1]) / 3;
  palette[3] = (palette[0] + 2 * palette[1]) / 3;

  uint indices = 0;
  for (int i = 0; i < 16; i++) {
    int4 colour = convert_int4(texels[i]);
    int best = INT_MAX;
    uint choice = 0;
    for (uint p = 0; p < 4; p++) {
      int d = distance2(colour, palette[p]);
      if (d < best) {
        best = d;
        choice = p;
      }
    }
    indices |= choice << (2 * i);
  }
  blocks[by * blocksX + bx] = (uint2)(pack565(palette[0]) | pack565(palette[1]) << 16, indices);
}
