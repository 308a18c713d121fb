// Number-theoretic transforms modulo 2^64 - 2^32 + 1, one to a group, in local memory.
#define P 0xffffffff00000001UL

ulong sub_mod(ulong a, ulong b) { return a - b + (a < b ? P : 0); }
ulong add_mod(ulong a, ulong b) { return sub_mod(a, P - b); }

ulong mul_mod(ulong a, ulong b) {
  ulong lo = a * b, hi = mul_hi(a, b);
  if (lo >= P) lo -= P;
  return add_mod(sub_mod(lo, hi >> 32), (hi << 32) - (uint)hi);
}

uint reverse_bits(uint v, uint bits) {
  uint r = 0;
  while (bits--) {
    r = r << 1 | (v & 1);
    v >>= 1;
  }
  return r;
}

kernel void prime_field_transform(global const ulong* input, global const ulong* roots, global ulong* output, uint log_n, local ulong* u) {
  const uint lid = get_local_id(0), lsize = get_local_size(0), n = 1u << log_n;
  const size_t base = get_group_id(0) << log_n;
  for (uint i = lid; i < n; i += lsize) u[reverse_bits(i, log_n)] = input[base + i];
  for (uint m = 1; m < n; m *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint t = lid; t < n / 2; t += lsize) {
      const uint j = t & (m - 1), i0 = 2 * t - j, i1 = i0 + m;
      const ulong x = u[i0], y = mul_mod(u[i1], roots[m + j]);
      u[i0] = add_mod(x, y);
      u[i1] = sub_mod(x, y);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = lid; i < n; i += lsize) output[base + i] = u[i];
}
