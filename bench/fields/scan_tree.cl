// A work-efficient exclusive scan of two elements for each work-item.
kernel void scan_tree(global const uint* in, global uint* out, local uint* tree, int n) {
  int lane = get_local_id(0), base = get_group_id(0) * n, offset = 1;
  tree[2 * lane] = in[base + 2 * lane];
  tree[2 * lane + 1] = in[base + 2 * lane + 1];
  for (int d = n >> 1; d > 0; d >>= 1, offset *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < d) tree[offset * (2 * lane + 2) - 1] += tree[offset * (2 * lane + 1) - 1];
  }
  if (lane == 0) tree[n - 1] = 0;
  for (int d = 1; d < n; d *= 2) {
    offset >>= 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < d) {
      int left = offset * (2 * lane + 1) - 1, right = offset * (2 * lane + 2) - 1;
      uint earlier = tree[left];
      tree[left] = tree[right];
      tree[right] += earlier;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + 2 * lane] = tree[2 * lane];
  out[base + 2 * lane + 1] = tree[2 * lane + 1];
}
