// This has a bug for `glasscl check` to find: there must be a barrier between the write and the read.
kernel void rotate_group(global int* out, local int* slots) {
  int lane = get_local_id(0);
  slots[lane] = lane;
  out[get_global_id(0)] = slots[(lane + 1) % 64];
}
