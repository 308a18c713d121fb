// Video: subsampled luma and chroma planes to packed 8-bit colour.
kernel void planar_to_rgb(global const uchar* planes, global uchar* rgb, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  int luma = 298 * (planes[y * w + x] - 16), chroma = w * h + (y / 2) * w + (x & ~1);
  int u = planes[chroma] - 128, v = planes[chroma + 1] - 128;
  int3 colour = ((int3)(409 * v, -100 * u - 208 * v, 516 * u) + luma + 128) >> 8;
  vstore3(convert_uchar3_sat(colour), y * w + x, rgb);
}
