// Linkage disequilibrium between each genetic variant and those just after it, from bit-packed haplotypes.
kernel void linkage_pairs(global const ulong* alleles, global const ulong* called, global float* r_squared,
                          int variants, int words, int window) {
  int lag = get_global_id(0), a = get_global_id(1);
  if (lag >= window || a >= variants) return;
  int b = a + lag + 1;
  float result = 0.0f;
  if (b < variants) {
    int known = 0, with_a = 0, with_b = 0, with_both = 0;
    for (int w = 0; w < words; w++) {
      ulong valid = called[a * words + w] & called[b * words + w];
      ulong x = alleles[a * words + w] & valid, y = alleles[b * words + w] & valid;
      known += popcount(valid);
      with_a += popcount(x);
      with_b += popcount(y);
      with_both += popcount(x & y);
    }
    float d = known * with_both - with_a * with_b;
    float spread = (float)(with_a * (known - with_a)) * (float)(with_b * (known - with_b));
    if (spread > 0.0f) result = d * d / spread;
  }
  r_squared[a * window + lag] = result;
}
