// One global step of a bitonic sort of keys and values.
kernel void sort_step(global const uint2* in, global uint2* out, uint stage, uint pass) {
  uint t = get_global_id(0), distance = 1 << (stage - pass), left = t % distance + t / distance * 2 * distance;
  uint2 a = in[left], b = in[left + distance];
  bool swap = (a.x > b.x) != ((t >> stage) & 1);
  out[left] = swap ? b : a;
  out[left + distance] = swap ? a : b;
}
