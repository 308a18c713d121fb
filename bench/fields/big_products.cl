// Products of 256-bit numbers, in 32-bit limbs with carries.
kernel void big_products(global const uint* a, global const uint* b, global uint* c, int rounds) {
  uint x[8], y[8], z[16];
  size_t id = get_global_id(0);
  for (int i = 0; i < 8; i++) x[i] = a[id * 8 + i], y[i] = b[id * 8 + i];
  for (int r = 0; r < rounds; r++) {
    for (int i = 0; i < 16; i++) z[i] = 0;
    for (int i = 0; i < 8; i++) {
      ulong carry = 0;
      for (int j = 0; j < 8; j++) carry += (ulong)x[i] * y[j] + z[i + j], z[i + j] = carry, carry >>= 32;
      z[i + 8] = carry;
    }
    for (int i = 0; i < 8; i++) x[i] = z[i] ^ z[i + 8];
  }
  for (int i = 0; i < 8; i++) c[id * 8 + i] = x[i];
}
