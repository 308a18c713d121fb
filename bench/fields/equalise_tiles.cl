// Builds a contrast-limited equalisation table for each tile of an image, from a histogram in local memory.
__kernel void equalise_tiles(__global const uchar* src, const int step, const int2 tileSize, const int clipLimit, __global uchar* lut)
{
    __local int hist[256];
    __local int clipped;
    const int2 tile = (int2)(get_group_id(0), get_group_id(1));
    const int tid = get_local_id(1) * get_local_size(0) + get_local_id(0);
    hist[tid] = 0;
    if (tid == 0)
        clipped = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int2 origin = tile * tileSize;
    for (int i = get_local_id(1); i < tileSize.y; i += get_local_size(1))
    {
        __global const uchar* row = src + mad24(origin.y + i, step, origin.x);
        for (int j = get_local_id(0); j < tileSize.x; j += get_local_size(0))
            atomic_inc(&hist[row[j]]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    int count = hist[tid];
    if (count > clipLimit)
    {
        atomic_add(&clipped, count - clipLimit);
        count = clipLimit;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    hist[tid] = count + clipped / 256 + (tid < clipped % 256);

    for (int d = 1; d < 256; d <<= 1)
    {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = tid >= d ? hist[tid - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        hist[tid] += left;
    }
    lut[(tile.y * get_num_groups(0) + tile.x) * 256 + tid] = convert_uchar_sat(hist[tid] * 255 / (tileSize.x * tileSize.y));
}
