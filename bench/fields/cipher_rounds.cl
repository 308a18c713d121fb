// Substitution and mixing rounds on 16-byte blocks.
kernel void cipher_rounds(global const uchar* in, constant uchar* box, constant uchar* keys, global uchar* out, int rounds) {
  uchar state[16], moved[16];
  size_t base = get_global_id(0) * 16;
  for (int i = 0; i < 16; i++) state[i] = in[base + i];
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < 16; i++) moved[i] = box[state[(i * 5) % 16]];
    for (int i = 0; i < 16; i++) {
      uchar a = moved[i], b = moved[(i & 12) + (i + 1) % 4];
      state[i] = (a << 1) ^ (a & 0x80 ? 0x1B : 0) ^ b ^ keys[round * 16 + i];
    }
  }
  for (int i = 0; i < 16; i++) out[base + i] = state[i];
}
