// Tests 64-bit keys against a Bloom filter by double hashing, stopping at the first clear bit.
inline ulong mix64(ulong x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
  return x ^ (x >> 31);
}

__kernel void bloom_lookup(__global const ulong* keys, __global const uint* filter, __global uchar* present,
                           uint count, uint bitCount, uint hashes) {
  for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) {
    ulong hash = mix64(keys[i]);
    uint h1 = (uint)hash, h2 = (uint)(hash >> 32) | 1;
    uchar found = 1;
    for (uint k = 0; k < hashes; k++) {
      uint bit = (h1 + k * h2) % bitCount;
      if (!(filter[bit / 32] & (1u << (bit % 32)))) {
        found = 0;
        break;
      }
    }
    present[i] = found;
  }
}
