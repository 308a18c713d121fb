// Reed-Solomon erasure coding: each parity shard is a weighted sum of the data shards in GF(256), 16 bytes at a time.
uint4 times_two(uint4 bytes) {
  uint4 carries = (bytes >> 7) & 0x01010101u;
  return ((bytes & 0x7f7f7f7fu) << 1) ^ (carries * 0x1du);
}

kernel void erasure_parity(global const uint4* data, constant uchar* matrix, global uint4* parity, int shards,
                           int length) {
  int i = get_global_id(0), row = get_global_id(1);
  if (i >= length) return;
  uint4 sum = (uint4)(0);
  for (int s = 0; s < shards; s++) {
    uint4 term = data[s * length + i];
    for (uint factor = matrix[row * shards + s]; factor != 0; factor >>= 1) {
      if (factor & 1) sum ^= term;
      term = times_two(term);
    }
  }
  parity[row * length + i] = sum;
}
