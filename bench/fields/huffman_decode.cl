// Decodes independent chunks of a prefix code, with a bit buffer and a ten-bit table in local memory.
#define TABLE_BITS 10

typedef struct {
  __global const uint* next;
  ulong bits;
  int count;
} BitReader;

inline uint peek(BitReader* r) {
  if (r->count < TABLE_BITS) {
    r->bits |= (ulong)(*r->next++) << r->count;
    r->count += 32;
  }
  return (uint)r->bits & ((1u << TABLE_BITS) - 1);
}

inline void consume(BitReader* r, int n) {
  r->bits >>= n;
  r->count -= n;
}

__kernel void huffman_decode(__global const uint* stream, __global const uint* offsets, __global const uchar* symbols,
                             __global const uchar* lengths, __global uchar* out, uint chunks, uint chunkSize) {
  __local uchar2 table[1 << TABLE_BITS];
  for (uint i = get_local_id(0); i < (1 << TABLE_BITS); i += get_local_size(0)) table[i] = (uchar2)(symbols[i], lengths[i]);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint chunk = get_global_id(0);
  if (chunk >= chunks) return;
  BitReader reader = {stream + offsets[chunk], 0, 0};
  for (uint i = 0; i < chunkSize; i++) {
    uchar2 entry = table[peek(&reader)];
    out[chunk * chunkSize + i] = entry.x;
    consume(&reader, entry.y);
  }
}
