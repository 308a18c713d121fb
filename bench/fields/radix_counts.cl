// The digit counts of each group's keys, by a private histogram and then a local one.
kernel void radix_counts(global const uint* keys, global uint* counts, int each, int shift) {
  local uint all[16][64];
  uint own[16] = {0}, lane = get_local_id(0);
  for (int i = 0; i < each; i++) own[keys[get_global_id(0) * each + i] >> shift & 15]++;
  for (int digit = 0; digit < 16; digit++) all[digit][lane] = own[digit];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane < 16) {
    uint total = 0;
    for (int i = 0; i < 64; i++) total += all[lane][i];
    counts[lane * get_num_groups(0) + get_group_id(0)] = total;
  }
}
