// The least of each of several hashes over a document's words.
kernel void min_hashes(global const uint* words, constant uint* seeds, global uint* signature, int length) {
  int which = get_global_id(0), document = get_global_id(1);
  uint least = UINT_MAX;
  for (int i = 0; i < length; i++) {
    uint h = rotate(words[document * length + i] * 0xCC9E2D51u, 15u) * 0x1B873593u ^ seeds[which];
    h = (h ^ h >> 16) * 0x85EBCA6Bu;
    h = (h ^ h >> 13) * 0xC2B2AE35u;
    least = min(least, h ^ h >> 16);
  }
  signature[document * get_global_size(0) + which] = least;
}
