// Bilinear scaling of packed three-byte pixels.
kernel void resize_rgb(global const uchar* in, global uchar* out, int inW, int inH, int outW, int outH) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= outW || y >= outH) return;
  float fx = x * (float)(inW - 1) / outW, fy = y * (float)(inH - 1) / outH;
  int x0 = (int)fx, y0 = (int)fy;
  float ax = fx - x0, ay = fy - y0;
  for (int c = 0; c < 3; c++) {
    float top = mix((float)in[(y0 * inW + x0) * 3 + c], (float)in[(y0 * inW + x0 + 1) * 3 + c], ax);
    float bottom = mix((float)in[((y0 + 1) * inW + x0) * 3 + c], (float)in[((y0 + 1) * inW + x0 + 1) * 3 + c], ax);
    out[(y * outW + x) * 3 + c] = (uchar)mix(top, bottom, ay);
  }
}
