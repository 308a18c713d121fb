// The covariance of each pair of columns, with one work-item for each first column.
kernel void column_stats(global const float* data, global float* covariance, int rows, int columns) {
  int a = get_global_id(0);
  if (a >= columns) return;
  for (int b = a; b < columns; b++) {
    float sum = 0.0f;
    for (int r = 0; r < rows; r++) sum += data[r * columns + a] * data[r * columns + b];
    covariance[a * columns + b] = covariance[b * columns + a] = sum;
  }
}
