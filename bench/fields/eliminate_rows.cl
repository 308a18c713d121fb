// One step of Gaussian elimination on the rows below a pivot.
kernel void eliminate_rows(global const float* in, global float* out, int n, int pivot) {
  int row = get_global_id(0) + pivot + 1, column = get_global_id(1) + pivot;
  if (row < n && column < n) out[row * n + column] = in[row * n + column] - in[row * n + pivot] / in[pivot * n + pivot] * in[pivot * n + column];
}
