// Moves each work-group's positive values to its front.
kernel void group_compact(global const int* in, global int* out, global int* counts) {
  int x = in[get_global_id(0)], keep = x > 0;
  int place = work_group_scan_exclusive_add(keep);
  int count = work_group_broadcast(place + keep, get_local_size(0) - 1);
  out[get_group_id(0) * get_local_size(0) + (keep ? place : count + get_local_id(0) - place)] = x;
  if (get_local_id(0) == 0) counts[get_group_id(0)] = count;
}
