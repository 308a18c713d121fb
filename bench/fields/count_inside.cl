// Estimates pi: each work-item throws darts with its own generator and counts the hits atomically.
kernel void count_inside(global uint* hits, int darts) {
  uint state = get_global_id(0) * 2654435761u + 1;
  for (int i = 0; i < darts; i++) {
    state = state * 1664525u + 1013904223u;
    uint x = state >> 17;
    state = state * 1664525u + 1013904223u;
    uint y = state >> 17;
    if (x * x + y * y < 1u << 30) atomic_inc(hits);
  }
}
