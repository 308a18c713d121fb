// Each edge pixel votes for the lines through it.
kernel void hough_votes(global const uchar* edges, constant int* directions, global int* votes, int w, int angles, int reach) {
  int x = get_global_id(0), y = get_global_id(1);
  if (edges[y * w + x] < 240) return;
  for (int a = 0; a < angles; a++) atomic_inc(&votes[a * 2 * reach + ((x * directions[2 * a] + y * directions[2 * a + 1]) >> 10) + reach]);
}
