// A 1x1 convolution with bias and swish: each work-item makes four channels of four neighbouring pixels.
inline float4 accumulate(float4 acc, float4 in, float4 w0, float4 w1, float4 w2, float4 w3) {
  acc = mad(in.x, w0, acc);
  acc = mad(in.y, w1, acc);
  acc = mad(in.z, w2, acc);
  return mad(in.w, w3, acc);
}

inline float4 swish(float4 v) { return v / (1.0f + exp(-v)); }

__kernel void pointwise_swish(__global const float4* input, __global const float4* weights, __global const float4* bias,
                              __global float4* output, int width, int inSlices, int outSlices) {
  const int slice = get_global_id(0);
  const int x = get_global_id(1) * 4;
  const int y = get_global_id(2);
  if (slice >= outSlices || x >= width) return;

  float4 r0 = bias[slice], r1 = r0, r2 = r0, r3 = r0;
  __global const float4* in = input + (y * width + x) * inSlices;
  __global const float4* w = weights + slice * inSlices * 4;
  for (int s = 0; s < inSlices; s++, w += 4) {
    float4 w0 = w[0], w1 = w[1], w2 = w[2], w3 = w[3];
    r0 = accumulate(r0, in[s], w0, w1, w2, w3);
    r1 = accumulate(r1, in[s + inSlices], w0, w1, w2, w3);
    r2 = accumulate(r2, in[s + 2 * inSlices], w0, w1, w2, w3);
    r3 = accumulate(r3, in[s + 3 * inSlices], w0, w1, w2, w3);
  }

  const int at = (y * width + x) * outSlices + slice;
  output[at] = swish(r0);
  output[at + outSlices] = swish(r1);
  output[at + 2 * outSlices] = swish(r2);
  output[at + 3 * outSlices] = swish(r3);
}
