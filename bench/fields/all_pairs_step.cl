// One step of Floyd and Warshall's algorithm, in place, with the first id along a column.
kernel void all_pairs_step(global int* distance, int n, int k) {
  int i = get_global_id(0), j = get_global_id(1);
  if (i == k || j == k) return;
  int through = distance[i * n + k] + distance[k * n + j];
  if (through < distance[i * n + j]) distance[i * n + j] = through;
}
