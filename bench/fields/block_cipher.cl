// A substitution and permutation cipher that looks each byte up in a table of 256 words.
kernel void block_cipher(global const uint4* plain, global uint4* secret, constant uint* table, constant uint4* keys, int rounds) {
  uint4 s = plain[get_global_id(0)];
#define MIX(a, b, c, d) (table[a >> 24] ^ rotate(table[(b >> 16) & 255], 24u) ^ rotate(table[(c >> 8) & 255], 16u) ^ rotate(table[d & 255], 8u))
  for (int r = 0; r < rounds; r++)
    s = keys[r] ^ (uint4)(MIX(s.x, s.y, s.z, s.w), MIX(s.y, s.z, s.w, s.x), MIX(s.z, s.w, s.x, s.y), MIX(s.w, s.x, s.y, s.z));
  secret[get_global_id(0)] = s;
}
