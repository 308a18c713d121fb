// One step of connected components: each vertex takes the least label among its neighbours, held in padded columns.
kernel void label_spread(global const int* neighbours, global const uchar* degree, global const int* label, global int* next,
                         global int* changes, int n) {
  int v = get_global_id(0);
  if (v >= n) return;
  int least = label[v];
  for (int k = 0; k < degree[v]; k++) least = min(least, label[neighbours[k * n + v]]);
  next[v] = least;
  if (least != label[v]) atomic_inc(changes);
}
