// Sharpens a colour image by adding back its difference from a Gaussian blur.
__kernel void unsharp_mask(__global const uchar4* src, __global uchar4* dst, __constant float* weights,
                           int width, int height, int radius, float amount) {
  const int2 pos = (int2)(get_global_id(0), get_global_id(1));
  if (pos.x >= width || pos.y >= height) return;

  float4 blurred = (float4)(0.0f);
  int tap = 0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      int2 p = clamp(pos + (int2)(dx, dy), (int2)(0), (int2)(width - 1, height - 1));
      blurred += weights[tap++] * convert_float4(src[p.y * width + p.x]);
    }
  }
  float4 original = convert_float4(src[pos.y * width + pos.x]);
  float4 result = original + amount * (original - blurred);
  result.w = original.w;
  dst[pos.y * width + pos.x] = convert_uchar4_sat_rte(result);
}
