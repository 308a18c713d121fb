// Gaussian elimination of many 6x6 systems, one to a work-item.
kernel void small_solves(global const double* systems, global double* solutions) {
  double m[6][7];
  size_t id = get_global_id(0);
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 7; j++) m[i][j] = systems[id * 42 + i * 7 + j] + (i == j ? 8.0 : 0.0);
  for (int k = 0; k < 6; k++)
    for (int i = k + 1; i < 6; i++) {
      double factor = m[i][k] / m[k][k];
      for (int j = k; j < 7; j++) m[i][j] -= factor * m[k][j];
    }
  for (int i = 5; i >= 0; i--) {
    for (int j = i + 1; j < 6; j++) m[i][6] -= m[i][j] * m[j][6];
    solutions[id * 6 + i] = m[i][6] /= m[i][i];
  }
}
