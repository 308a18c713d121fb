// A round of greedy graph colouring: a vertex that outranks its uncoloured neighbours takes the first free colour.
uint priority(uint v, uint round) {
  v = (v ^ round) * 0x9e3779b1u;
  v ^= v >> 15;
  v *= 0x85ebca77u;
  return v ^ (v >> 13);
}

__kernel void colour_graph(__global const int* row, __global const int* degree, __global const int* column,
                           __global const int* colour, __global int* next_colour, __global int* remaining,
                           const int vertices, const uint round) {
  int tid = get_global_id(0);
  if (tid < vertices) {
    int c = colour[tid];
    if (c < 0) {
      uint mine = priority(tid, round), used = 0;
      bool winner = true;
      int start = row[tid], end = start + degree[tid];
      for (int edge = start; edge < end; edge++) {
        int other = column[edge];
        if (other == tid) continue;
        int oc = colour[other];
        if (oc >= 0) {
          used |= 1u << oc;
        } else if (priority(other, round) > mine) {
          winner = false;
          break;
        }
      }
      if (winner) c = 31 - clz(~used & (used + 1));
      else atomic_max(remaining, tid + 1);
    }
    next_colour[tid] = c;
  }
}
