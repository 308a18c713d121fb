// A table-driven checksum of each block of bytes.
kernel void crc_blocks(global const uchar* data, constant uint* table, global uint* sums, int length) {
  global const uchar* block = data + get_global_id(0) * length;
  uint crc = 0xFFFFFFFF;
  for (int i = 0; i < length; i++) crc = table[(crc ^ block[i]) & 0xFF] ^ (crc >> 8);
  sums[get_global_id(0)] = ~crc;
}
