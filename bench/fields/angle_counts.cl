// A histogram of the angles between all pairs of stars, with a search among the bins' edges.
kernel void angle_counts(global const float4* stars, constant float* edges, global uint* counts, int n, int bins) {
  local uint own[32];
  int t = get_local_id(0), i = get_global_id(0);
  if (t < bins) own[t] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = i + 1; j < n; j++) {
    float cosine = fma(stars[i].x, stars[j].x, fma(stars[i].y, stars[j].y, stars[i].z * stars[j].z));
    int low = 0, high = bins;
    while (high > low + 1) {
      int middle = (low + high) / 2;
      if (cosine >= edges[middle]) low = middle;
      else high = middle;
    }
    atomic_inc(&own[low]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t < bins) atomic_add(&counts[t], own[t]);
}
