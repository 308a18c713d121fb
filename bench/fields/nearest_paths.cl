// A min-plus product of two distance matrices, in tiles.
#define TILE 12
kernel void nearest_paths(global const uint* a, global const uint* b, global uint* c, int n) {
  local uint left[TILE][TILE], right[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  uint best = UINT_MAX;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) best = min(best, add_sat(left[y][k], right[k][x]));
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = best;
}
