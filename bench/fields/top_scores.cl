// The ten nearest of many points for each query, kept sorted by insertion.
kernel void top_scores(global const float* points, global const float* queries, global int* nearest, int n, int width) {
  int q = get_global_id(0), index[10];
  float best[10];
  for (int k = 0; k < 10; k++) best[k] = INFINITY, index[k] = -1;
  for (int p = 0; p < n; p++) {
    float sum = 0.0f;
    for (int d = 0; d < width; d++) sum += fabs(points[p * width + d] - queries[q * width + d]);
    if (sum >= best[9]) continue;
    int k = 9;
    for (; k > 0 && best[k - 1] > sum; k--) best[k] = best[k - 1], index[k] = index[k - 1];
    best[k] = sum, index[k] = p;
  }
  for (int k = 0; k < 10; k++) nearest[q * 10 + k] = index[k];
}
