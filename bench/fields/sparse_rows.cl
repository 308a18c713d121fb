// A sparse product in which 32 work-items share each row.
kernel void sparse_rows(global const int* start, global const int* column, global const float* value, global const float* x, global float* y) {
  local float partial[128];
  int t = get_local_id(0), lane = t & 31, row = get_global_id(0) / 32;
  float sum = 0.0f;
  for (int j = start[row] + lane; j < start[row + 1]; j += 32) sum += value[j] * x[column[j]];
  partial[t] = sum;
  for (int s = 16; s > 0; s >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < s) partial[t] += partial[t + s];
  }
  if (lane == 0) y[row] = partial[t];
}
