// A round of Boruvka's spanning forest: each component finds the lightest edge that leaves it.
// A vertex links to a lower one; any other entry marks a root.
uint find_root(global const uint* parent, uint v) {
  uint up = parent[v];
  while (up < v) {
    v = up;
    up = parent[v];
  }
  return v;
}

kernel void lightest_edges(global const uint2* edges, global const ushort* weights, global const uint* parent,
                           volatile global uint* lightest, global uchar* crossing, uint count) {
  for (uint e = get_global_id(0); e < count; e += get_global_size(0)) {
    uint2 ends = edges[e];
    uint a = find_root(parent, ends.x), b = find_root(parent, ends.y);
    crossing[e] = a != b;
    if (a == b) continue;
    // The edge's index breaks ties between equal weights.
    uint key = (uint)weights[e] << 20 | e;
    atomic_min(&lightest[a], key);
    atomic_min(&lightest[b], key);
  }
}
