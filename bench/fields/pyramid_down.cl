// Halves an RGBA image with a 5x5 binomial filter, from a local tile whose border is mirrored.
#define BW 32
#define BH 8
#define TW (2 * BW + 3)
#define TH (2 * BH + 3)

inline int reflect101(int i, int n)
{
    i = abs(i);
    return i < n ? i : 2 * n - 2 - i;
}

__kernel __attribute__((reqd_work_group_size(BW, BH, 1)))
void pyramid_down(__global const uchar* src, int srcStep, int2 srcSize, __global uchar* dst, int dstStep, int2 dstSize)
{
    __local uchar4 tile[TH][TW];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x0 = get_group_id(0) * BW * 2 - 2, y0 = get_group_id(1) * BH * 2 - 2;
    for (int i = ly * BW + lx; i < TW * TH; i += BW * BH)
    {
        int sx = reflect101(x0 + i % TW, srcSize.x), sy = reflect101(y0 + i / TW, srcSize.y);
        tile[i / TW][i % TW] = *(__global const uchar4*)(src + mad24(sy, srcStep, sx * (int)sizeof(uchar4)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= dstSize.x || y >= dstSize.y)
        return;
    const int taps[5] = { 1, 4, 6, 4, 1 };
    int4 sum = (int4)(128);
    for (int j = 0; j < 5; j++)
    {
        __local const uchar4* p = &tile[2 * ly + j][2 * lx];
        int4 row = convert_int4(p[0]) + convert_int4(p[4]) + 4 * (convert_int4(p[1]) + convert_int4(p[3])) + 6 * convert_int4(p[2]);
        sum += row * taps[j];
    }
    ((__global uchar4*)(dst + y * dstStep))[x] = convert_uchar4_sat(sum >> 8);
}
