// The local step of a radix sort: each group orders 512 keys by four bits, one stable split at a time.
#define WG 128

uint scanGroup(uint value, __local uint* sums, uint* total) {
  const int lid = get_local_id(0);
  sums[lid] = 0;
  sums[WG + lid] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int offset = 1; offset < WG; offset <<= 1) {
    uint t = sums[WG + lid - offset];
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[WG + lid] += t;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  *total = sums[2 * WG - 1];
  return sums[WG + lid] - value;
}

__kernel void split_keys(__global const uint4* keysIn, __global uint4* keysOut, uint startBit, uint bitCount) {
  __local uint keys[4 * WG];
  __local uint sums[2 * WG];
  const uint lid = get_local_id(0);
  uint4 key = keysIn[get_global_id(0)];

  for (uint shift = startBit; shift < startBit + bitCount; shift++) {
    uint4 zero = (~key >> shift) & 1u;
    uint total;
    uint4 before;
    before.x = scanGroup(zero.x + zero.y + zero.z + zero.w, sums, &total);
    before.y = before.x + zero.x;
    before.z = before.y + zero.y;
    before.w = before.z + zero.z;
    uint4 rank = select(total + 4 * lid + (uint4)(0, 1, 2, 3) - before, before, zero != 0u);

    keys[rank.x] = key.x;
    keys[rank.y] = key.y;
    keys[rank.z] = key.z;
    keys[rank.w] = key.w;
    barrier(CLK_LOCAL_MEM_FENCE);
    key = vload4(lid, keys);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  keysOut[get_global_id(0)] = key;
}
