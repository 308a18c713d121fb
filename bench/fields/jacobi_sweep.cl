// One Jacobi iteration for a dense system whose matrix is stored by columns.
kernel void jacobi_sweep(global const double* a, global const double* b, global const double* x, global double* next, uint n) {
  uint row = get_global_id(0);
  if (row >= n) return;
  double sum = 0.0;
  for (uint column = 0; column < n; column++)
    if (column != row) sum += a[column * n + row] * x[column];
  next[row] = (b[row] - sum) / (a[row * n + row] + n);
}
