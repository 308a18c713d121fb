// Sequence alignment: each group fills a tile of scores one anti-diagonal at a time.
#define SIDE 16
kernel void align_tiles(global const int* match, global const int* border, global int* scores, int tiles, int penalty) {
  local int tile[SIDE + 1][SIDE + 1], gain[SIDE][SIDE];
  int t = get_local_id(0), g = get_group_id(0), width = tiles * SIDE;
  for (int row = 0; row < SIDE; row++) gain[row][t] = match[row * width + g * SIDE + t];
  if (t == 0) tile[0][0] = 0;
  tile[0][t + 1] = border[g * SIDE + t];
  tile[t + 1][0] = border[width + g * SIDE + t];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int diagonal = 0; diagonal < 2 * SIDE - 1; diagonal++) {
    int x = t + 1, y = diagonal - t + 1;
    if (y >= 1 && y <= SIDE)
      tile[y][x] = max(tile[y - 1][x - 1] + gain[y - 1][x - 1], max(tile[y][x - 1], tile[y - 1][x]) - penalty);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int row = 0; row < SIDE; row++) scores[row * width + g * SIDE + t] = tile[row + 1][t + 1];
}
