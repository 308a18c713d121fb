// Sorts each run of 16 values by shuffles, and gives their running sums.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_group_sort(global const int* in, global int* out) {
  int x = in[get_global_id(0)];
  uint lane = get_sub_group_local_id();
  for (uint size = 2; size <= 16; size *= 2) {
    for (uint step = size / 2; step > 0; step /= 2) {
      int other = sub_group_shuffle_xor(x, step);
      x = ((lane & size) == 0) == ((lane & step) == 0) ? min(x, other) : max(x, other);
    }
  }
  out[get_global_id(0)] = sub_group_scan_inclusive_add(x);
}
