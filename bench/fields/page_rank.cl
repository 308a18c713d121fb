// One pull step of PageRank over a graph of uneven degree.
kernel void page_rank(global const uint* first, global const uint* degree, global const uint* source, global const float* share,
                      global float* rank, float damping, uint n) {
  size_t v = get_global_id(0);
  if (v >= n) return;
  float sum = 0.0f;
  for (size_t e = first[v]; e < first[v] + degree[v]; e++) sum += share[source[e]];
  rank[v] = (1.0f - damping) / n + damping * sum;
}
