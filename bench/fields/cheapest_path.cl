// Several rows of a shortest-path table at once, with a halo that shrinks at each step.
kernel void cheapest_path(global const int* wall, global const int* above, global int* below, local int* old, local int* fresh,
                          int columns, int steps) {
  int size = get_local_size(0), t = get_local_id(0);
  int start = (size - 2 * steps) * get_group_id(0) - steps, x = start + t;
  int least = start < 0 ? -start : 0, most = start + size > columns ? columns - start - 1 : size - 1;
  int west = max(t - 1, least), east = min(t + 1, most);
  bool valid = t >= least && t <= most, done = false;
  if (valid) old[t] = above[x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < steps; i++) {
    done = valid && t > i && t < size - i - 1;
    if (done) fresh[t] = min(min(old[west], old[t]), old[east]) + wall[columns * i + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == steps - 1) break;
    if (done) old[t] = fresh[t];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (done) below[x] = fresh[t];
}
