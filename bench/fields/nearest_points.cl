// The eight nearest of many points to each query, kept in a sorted private list.
kernel void nearest_points(global const float2* points, global const float2* queries, global int* out, int n) {
  int id = get_global_id(0), which[8];
  float best[8];
  for (int i = 0; i < 8; i++) best[i] = MAXFLOAT, which[i] = -1;
  for (int p = 0; p < n; p++) {
    float d = distance(points[p], queries[id]);
    if (d >= best[7]) continue;
    int at = 7;
    for (; at > 0 && best[at - 1] > d; at--) best[at] = best[at - 1], which[at] = which[at - 1];
    best[at] = d;
    which[at] = p;
  }
  for (int i = 0; i < 8; i++) out[id * 8 + i] = which[i];
}
