// A dilated 3x3 convolution over channels packed in fours, two columns a work-item, clipped to the range 0 to 6.
#define FLT4 float4
#define APPLY(r, s) r += w.s0123 * s.x; r += w.s4567 * s.y; r += w.s89ab * s.z; r += w.scdef * s.w

__kernel void packed_channel_conv(__global const FLT4* src, __global const float16* weights, __global const FLT4* bias,
                                  __global FLT4* dst, int4 shape, int2 dilation) {
  int Z = get_global_id(0), X = get_global_id(1) * 2, Y = get_global_id(2);
  if (X >= shape.x || Y >= shape.y || Z >= shape.w) return;
  FLT4 r0 = bias[Z], r1 = r0;
  __global const float16* filter = weights + Z * shape.z * 9;
  for (int ky = -1; ky <= 1; ++ky) {
    int yc = Y + ky * dilation.y;
    bool in_y = yc >= 0 && yc < shape.y;
    yc = clamp(yc, 0, shape.y - 1);
    for (int kx = -1; kx <= 1; ++kx) {
      int2 xc = (int2)(X, X + 1) + kx * dilation.x;
      bool in0 = in_y && xc.x >= 0 && xc.x < shape.x, in1 = in_y && xc.y >= 0 && xc.y < shape.x;
      int2 addr = yc * shape.x + clamp(xc, 0, shape.x - 1);
      int s = 0;
      do {
        FLT4 s0 = src[addr.x] * (float)in0, s1 = src[addr.y] * (float)in1;
        float16 w = *filter++;
        APPLY(r0, s0);
        APPLY(r1, s1);
        addr += shape.x * shape.y;
      } while (++s < shape.z);
    }
  }
  int out = (Z * shape.y + Y) * shape.x + X;
  dst[out] = clamp(r0, 0.0f, 6.0f);
  if (X + 1 < shape.x) dst[out + 1] = clamp(r1, 0.0f, 6.0f);
}
