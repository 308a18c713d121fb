// One level of a breadth-first search, with a mask for the frontier.
kernel void frontier_step(global const int2* nodes, global const int* edges, global const char* frontier, global const char* visited,
                          global char* next, int n) {
  int v = get_global_id(0);
  if (v < n && frontier[v] > 5)
    for (int e = nodes[v].x * 8; e < nodes[v].x * 8 + (nodes[v].y & 7) + 1; e++)
      if (!visited[edges[e]]) next[edges[e]] = 1;
}
