// Decodes a compressed column: bit-packed zigzag differences, summed by a scan over each block of 128.
__kernel void unpack_deltas(__global const uint* packed, __global const uint* offsets, __global const uchar* widths,
                            __global const long* bases, __global long* out, __local int* scratch) {
  const uint lid = get_local_id(0), block = get_group_id(0), size = get_local_size(0);
  const uint width = widths[block];
  __global const uint* words = packed + offsets[block];

  uint bit = lid * width, shift = bit & 31;
  uint v = words[bit >> 5] >> shift;
  if (shift + width > 32) v |= words[(bit >> 5) + 1] << (32 - shift);
  v &= (1u << width) - 1;

  int pout = 0, pin = 1;
  scratch[lid] = (int)(v >> 1) ^ -(int)(v & 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint offset = 1; offset < size; offset <<= 1) {
    pout = 1 - pout;
    pin = 1 - pout;
    if (lid >= offset) scratch[pout * size + lid] = scratch[pin * size + lid] + scratch[pin * size + lid - offset];
    else scratch[pout * size + lid] = scratch[pin * size + lid];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(0)] = bases[block] + scratch[pout * size + lid];
}
