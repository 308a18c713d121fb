// A 64-bit hash of strings of different lengths.
kernel void mix_strings(global const uchar* text, global const uint* start, global const uint* length, global ulong* hashes) {
  size_t id = get_global_id(0);
  ulong hash = 0xCBF29CE484222325UL;
  for (uint i = 0; i < length[id]; i++) hash = (hash ^ text[start[id] + i]) * 0x100000001B3UL;
  hashes[id] = hash ^ hash >> 29;
}
