// Which of several polygons contain each point, by winding numbers on integer coordinates.
inline long orientation(int2 a, int2 b, int2 p) {
  return (long)(b.x - a.x) * (p.y - a.y) - (long)(p.x - a.x) * (b.y - a.y);
}

__kernel void winding_numbers(__global const int2* points, __global const int2* vertices, __global const int* ringStart,
                              __global const int* ringSize, __global uint* inside, int polygons) {
  const int id = get_global_id(0);
  const int2 p = points[id];
  uint mask = 0;

  for (int polygon = 0; polygon < polygons; polygon++) {
    __global const int2* ring = vertices + ringStart[polygon];
    const int n = ringSize[polygon];
    int winding = 0;
    for (int i = 0, j = n - 1; i < n; j = i++) {
      int2 a = ring[j], b = ring[i];
      if (a.y <= p.y) {
        if (b.y > p.y && orientation(a, b, p) > 0) winding++;
      } else if (b.y <= p.y && orientation(a, b, p) < 0) {
        winding--;
      }
    }
    if (winding != 0) mask |= 1u << polygon;
  }
  inside[id] = mask;
}
