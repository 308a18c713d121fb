// Finds the two nearest binary descriptors to each query by Hamming distance, with a row of work-items a query.
inline void offer(int2* best, int key)
{
    if (key < (*best).x)
        *best = (int2)(key, (*best).x);
    else if (key < (*best).y)
        (*best).y = key;
}

__kernel void ratio_match(__global const uint4* query, __global const uint4* train, int query_rows, int train_rows,
                          __global int4* matches, __local int2* scratch)
{
    const int lidx = get_local_id(0), lanes = get_local_size(0);
    const int q = min((int)get_global_id(1), query_rows - 1);
    const uint8 mine = (uint8)(query[2 * q], query[2 * q + 1]);
    int2 best = (int2)(INT_MAX);
    for (int t = lidx; t < train_rows; t += lanes)
    {
        uint4 bits = popcount(mine.lo ^ train[2 * t]) + popcount(mine.hi ^ train[2 * t + 1]);
        offer(&best, (bits.x + bits.y + bits.z + bits.w) << 16 | t);
    }
    scratch += get_local_id(1) * lanes;
    scratch[lidx] = best;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (lidx == 0 && get_global_id(1) < query_rows)
    {
        for (int i = 1; i < lanes; i++)
        {
            offer(&best, scratch[i].x);
            offer(&best, scratch[i].y);
        }
        int2 dist = best >> 16;
        matches[q] = (int4)(best.x & 0xffff, dist, dist.x * 50 < dist.y * 49);
    }
}
