// Smooths the horizontal edges between video blocks, sixteen pixels of two rows at a time, with masks for branches.
__kernel void deblock_edges(__global const uchar *src, __global uchar *dst, int stride, __global const uchar *strength,
                            short alpha, short beta)
{
    const int bx = get_global_id(0), y = 2 * get_global_id(1) - 1;
    const int last = 2 * get_global_size(1) - 1;
    if (y < 0) {
        vstore16(vload16(bx, src), bx, dst);
        vstore16(vload16(bx, src + last * stride), bx, dst + last * stride);
        return;
    }
    short16 p0 = convert_short16(vload16(bx, src + y * stride));
    short16 q0 = convert_short16(vload16(bx, src + (y + 1) * stride));
    const short tc = (y & 3) == 3 ? strength[(y >> 3) * get_global_size(0) + bx] : 0;
    if (tc) {
        short16 p1 = convert_short16(vload16(bx, src + (y - 1) * stride));
        short16 q1 = convert_short16(vload16(bx, src + (y + 2) * stride));
        short16 on = (abs_diff(p0, q0) < (ushort16)(alpha)) & (abs_diff(p1, p0) < (ushort16)(beta)) & (abs_diff(q1, q0) < (ushort16)(beta));
        if (any(on)) {
            short16 delta = ((q0 - p0) * (short)4 + p1 - q1 + (short)4) >> 3;
            delta = clamp(delta, (short16)(-tc), (short16)(tc)) & on;
            p0 += delta;
            q0 -= delta;
        }
    }
    vstore16(convert_uchar16_sat(p0), bx, dst + y * stride);
    vstore16(convert_uchar16_sat(q0), bx, dst + (y + 1) * stride);
}
