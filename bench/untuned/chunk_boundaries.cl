// Content-defined chunking: a rolling hash of the last 48 bytes marks the places where a stream may be cut.
#define WINDOW 48
#define SPAN 256

kernel void chunk_boundaries(global const uchar* data, global const uint* table, global uint* marks,
                             global uint* counts, uint size, uint mask) {
  local uint codes[256];
  for (uint i = get_local_id(0); i < 256; i += get_local_size(0)) codes[i] = table[i];
  barrier(CLK_LOCAL_MEM_FENCE);

  uint id = get_global_id(0);
  uint begin = id * SPAN;
  if (begin >= size) return;
  uint end = min(begin + SPAN, size);

  uint hash = 0;
  for (uint p = begin < WINDOW ? 0 : begin - WINDOW; p < begin; p++) hash = rotate(hash, 1u) ^ codes[data[p]];

  uint word = 0, found = 0;
  for (uint p = begin; p < end; p++) {
    hash = rotate(hash, 1u) ^ codes[data[p]];
    if (p >= WINDOW) hash ^= rotate(codes[data[p - WINDOW]], (uint)(WINDOW % 32));
    if ((hash & mask) == 0) word |= 1u << (p & 31);
    if ((p & 31) == 31 || p == end - 1) {
      marks[p >> 5] = word;
      found += popcount(word);
      word = 0;
    }
  }
  counts[id] = found;
}
