// Finds the least and greatest masked value of a padded 16-bit image, and where each first occurs, for each group.
#define WGS 128
#define MERGE(a, b)                                                          \
    if (b.s0 < a.s0 || (b.s0 == a.s0 && b.s1 < a.s1)) a.s01 = b.s01;         \
    if (b.s2 > a.s2 || (b.s2 == a.s2 && b.s3 < a.s3)) a.s23 = b.s23

__kernel void extremes_located(__global const short* srcptr, int step, int cols, int total, __global const uchar* mask, __global int4* result)
{
    __local int4 part[WGS];
    int lid = get_local_id(0);
    int minval = INT_MAX, maxval = INT_MIN, minloc = INT_MAX, maxloc = INT_MAX;
    for (int id = get_global_id(0), grain = get_num_groups(0) * WGS; id < total; id += grain)
    {
        if (mask[id])
        {
            int index = mad24(id / cols, step, mul24(id % cols, (int)sizeof(short)));
            short v = *(__global const short*)((__global const uchar*)srcptr + index);
            if (v < minval) { minval = v; minloc = id; }
            if (v > maxval) { maxval = v; maxloc = id; }
        }
    }
    part[lid] = (int4)(minval, minloc, maxval, maxloc);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int live = WGS / 2; live > 0; live >>= 1)
    {
        if (lid < live)
        {
            MERGE(part[lid], part[lid + live]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        result[get_group_id(0)] = part[0];
}
