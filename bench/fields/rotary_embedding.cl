// Rotary position embedding: turns pairs of each attention head's features by an angle that grows with the position.
kernel void rotary_embedding(global const float* src, global const int* positions, global float* dst,
                             int headDim, ulong headStride, ulong tokenStride, float base) {
  const int i = get_global_id(0);
  const int head = get_global_id(1);
  const int token = get_global_id(2);
  if (2 * i >= headDim) return;

  const ulong offset = token * tokenStride + head * headStride;
  global const float* x = (global const float*)((global const char*)src + offset);
  global float* y = (global float*)((global char*)dst + offset);

  const float theta = positions[token] * pow(base, -2.0f * i / headDim);
  const float c = cos(theta), s = sin(theta);
  const float x0 = x[i], x1 = x[i + headDim / 2];
  y[i] = x0 * c - x1 * s;
  y[i + headDim / 2] = x0 * s + x1 * c;
}
