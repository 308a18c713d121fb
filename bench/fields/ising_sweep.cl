// A checkerboard sweep of the Ising model, with a counter-based random number for each site.
uint scramble(uint2 counter, uint key) {
  for (int round = 0; round < 10; round++, key += 0x9E3779B9u)
    counter = (uint2)(mul_hi(counter.x, 0xD256D193u) ^ key ^ counter.y, counter.x * 0xD256D193u);
  return counter.x;
}

kernel void ising_sweep(global const char* in, global char* out, int size, int colour, float beta, uint seed) {
  int y = get_global_id(1), x = 2 * get_global_id(0) + ((y + colour) & 1);
  int spin = 2 * in[y * size + x] - 1;
  int around = in[y * size + (x + 1) % size] + in[y * size + (x + size - 1) % size] + in[(y + 1) % size * size + x] + in[(y + size - 1) % size * size + x];
  bool flips = scramble((uint2)(x, y), seed) * 0x1p-32f < exp(-2.0f * beta * spin * (2 * around - 4));
  out[y * size + x] = (spin > 0) != flips;
}
