// The least element and its index in each slice, by a reduction of pairs with interleaved addressing.
kernel void least_index(global const float* in, global int* out, local float* values, local int* places, int n) {
  uint t = get_local_id(0), i = get_global_id(0);
  values[t] = i < n ? in[i] : INFINITY;
  places[t] = i;
  for (uint s = 1; s < get_local_size(0); s *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = 2 * s * t;
    if (at + s < get_local_size(0) && values[at + s] < values[at]) values[at] = values[at + s], places[at] = places[at + s];
  }
  if (t == 0) out[get_group_id(0)] = places[0];
}
