// One round of shortest-path relaxation from the active vertices of a graph.
kernel void relax_edges(global const int* first, global const int* degree, global const int* target, global const uint* weight,
                        global const uint* distance, global const uchar* active, global uint* improved) {
  int v = get_global_id(0);
  if (!active[v]) return;
  for (int e = first[v]; e < first[v] + degree[v]; e++) atomic_min(&improved[target[e]], distance[v] + weight[e]);
}
