// A matrix of 4-bit weights in scaled blocks of 32, times a vector.
kernel void nibble_rows(global const uchar* packed, global const float* scales, global const float* x, global float* y, local float* sums, int blocks) {
  int t = get_local_id(0), row = get_group_id(0);
  float sum = 0.0f;
  for (int i = t; i < blocks * 16; i += get_local_size(0)) {
    int block = i / 16, at = block * 32 + i % 16;
    uchar pair = packed[row * blocks * 16 + i];
    sum += scales[row * blocks + block] * (((pair & 15) - 8) * x[at] + ((pair >> 4) - 8) * x[at + 16]);
  }
  sums[t] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
    if (t < s) sums[t] += sums[t + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) y[row] = sums[0];
}
