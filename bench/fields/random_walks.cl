// Random walks with restarts over a graph, counting the visits to each vertex atomically.
uint nextRandom(ulong* state) {
  ulong old = *state;
  *state = old * 6364136223846793005UL + 1442695040888963407UL;
  return rotate((uint)(((old >> 18) ^ old) >> 27), (uint)(32 - (old >> 59)));
}

__kernel void random_walks(__global const uint* rowStart, __global const uint* degree, __global const uint* neighbours,
                           volatile __global uint* visits, __global uint* ends, uint vertices, int steps, ulong seed) {
  const uint walker = get_global_id(0);
  ulong state = seed + walker * 0x9e3779b97f4a7c15UL;
  const uint origin = nextRandom(&state) % vertices;
  uint v = origin;

  for (int step = 0; step < steps; step++) {
    uint d = degree[v];
    if (d == 0 || (nextRandom(&state) & 255) < 38) {
      v = origin;
      continue;
    }
    v = neighbours[rowStart[v] + mul_hi(nextRandom(&state), d)];
    atomic_inc(&visits[v]);
  }
  ends[walker] = v;
}
