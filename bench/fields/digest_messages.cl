// The SHA-1 digest of each of many padded messages of one to four blocks.
#define ROL(x, n) rotate((uint)(x), (uint)(n))
#define SWAP(x) as_uint(as_uchar4(x).wzyx)
#define W(t) (w[(t) & 15] = ROL(w[((t) - 3) & 15] ^ w[((t) - 8) & 15] ^ w[((t) - 14) & 15] ^ w[(t) & 15], 1))
#define STEP(f, k, x)                            \
  {                                              \
    uint temp = ROL(a, 5) + (f) + e + (k) + (x); \
    e = d; d = c; c = ROL(b, 30); b = a; a = temp; \
  }

void compress(uint* state, uint* w) {
  uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
  int t;
#pragma unroll
  for (t = 0; t < 16; t++) STEP(bitselect(d, c, b), 0x5a827999u, w[t])
#pragma unroll
  for (t = 16; t < 20; t++) STEP(bitselect(d, c, b), 0x5a827999u, W(t))
#pragma unroll
  for (t = 20; t < 40; t++) STEP(b ^ c ^ d, 0x6ed9eba1u, W(t))
#pragma unroll
  for (t = 40; t < 60; t++) STEP(bitselect(b, c, b ^ d), 0x8f1bbcdcu, W(t))
#pragma unroll
  for (t = 60; t < 80; t++) STEP(b ^ c ^ d, 0xca62c1d6u, W(t))
  state[0] += a; state[1] += b; state[2] += c; state[3] += d; state[4] += e;
}

__kernel void digest_messages(__global const uint* messages, __global const uint* blocks, __global uint* digests, uint stride) {
  const size_t gid = get_global_id(0);
  uint state[5] = {0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u, 0xc3d2e1f0u};
  uint w[16];
  for (uint block = 0; block < blocks[gid]; block++) {
    for (int i = 0; i < 16; i++) w[i] = SWAP(messages[gid * stride + block * 16 + i]);
    compress(state, w);
  }
  for (int i = 0; i < 5; i++) digests[gid * 5 + i] = SWAP(state[i]);
}
