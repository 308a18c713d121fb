// A matrix of halves times a vector, eight columns at a time, with a group to each row.
kernel void half_rows(global const half* matrix, global const float* x, global float* y, int columns) {
  local float sums[64];
  int t = get_local_id(0), row = get_group_id(0);
  float8 sum = 0.0f;
  for (int c = t; c < columns / 8; c += 64) sum += vload_half8(c, matrix + row * columns) * vload8(c, x);
  sums[t] = dot(sum.lo + sum.hi, (float4)1.0f);
  for (int s = 32; s > 0; s >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < s) sums[t] += sums[t + s];
  }
  if (t == 0) y[row] = sums[0];
}
