// Betweenness centrality, going back one level: each vertex gathers the dependencies of its successors.
__kernel void path_dependencies(__global const int* offsets, __global const int* degrees, __global const int* edges,
                                __global const int* depth, __global const float* sigma, __global const float* deltaIn,
                                __global float* deltaOut, const int nodes, const int level) {
  const int v = get_global_id(0);
  if (v < nodes && depth[v] == level) {
    const int begin = offsets[v];
    const int end = begin + degrees[v];
    float sum = 0.0f;
    for (int e = begin; e < end; e++) {
      int w = edges[e];
      if (depth[w] == level + 1) sum += sigma[v] / sigma[w] * (1.0f + deltaIn[w]);
    }
    deltaOut[v] = sum;
  }
}
