// Motion search: the offset with the least sum of absolute differences for each 8x8 block.
kernel void block_match(global const uchar* now, global const uchar* before, global int* best, int w, int reach) {
  int x = get_global_id(0) * 8 + reach, y = get_global_id(1) * 8 + reach;
  uint least = UINT_MAX;
  int found = 0;
  for (int dy = -reach; dy <= reach; dy++)
    for (int dx = -reach; dx <= reach; dx++) {
      uint sum = 0;
      for (int v = 0; v < 8; v++)
        for (int u = 0; u < 8; u++) sum += abs_diff(now[(y + v) * w + x + u], before[(y + v + dy) * w + x + u + dx]);
      if (sum < least) least = sum, found = dy * 100 + dx;
    }
  best[get_global_id(1) * get_global_size(0) + get_global_id(0)] = found;
}
