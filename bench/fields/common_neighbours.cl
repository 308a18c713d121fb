// Counts the triangles on each edge by merging two sorted lists of neighbours.
kernel void common_neighbours(global const int2* edges, global const int* neighbours, global const int* degree, global int* counts) {
  int2 edge = edges[get_global_id(0)];
  int i = 0, j = 0, count = 0;
  while (i < degree[edge.x] && j < degree[edge.y]) {
    int a = neighbours[edge.x * 32 + i] + 4 * i, b = neighbours[edge.y * 32 + j] + 4 * j;
    count += a == b;
    if (a <= b) i++;
    if (b <= a) j++;
  }
  counts[get_global_id(0)] = count;
}
