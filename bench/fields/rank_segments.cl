// A stable sort of many short segments: each work-item counts the keys that come before its own.
__kernel void rank_segments(__global const uint* keys, __global const uint* values, __global const uint* starts,
                            __global const uint* sizes, __global uint* sortedKeys, __global uint* sortedValues,
                            __local uint* cache) {
  const uint lid = get_local_id(0);
  const uint start = starts[get_group_id(0)];
  const uint size = sizes[get_group_id(0)];

  if (lid < size) cache[lid] = keys[start + lid];
  barrier(CLK_LOCAL_MEM_FENCE);

  if (lid < size) {
    const uint key = cache[lid];
    uint rank = 0;
    for (uint j = 0; j < size; j++) {
      uint other = cache[j];
      if (other < key || (other == key && j < lid)) rank++;
    }
    sortedKeys[start + rank] = key;
    sortedValues[start + rank] = values[start + lid];
  }
}
