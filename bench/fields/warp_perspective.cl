// Warps a grey image by a homography, with fixed-point bilinear weights and a constant border.
#define FRAC_BITS 5
#define FRAC_ONE (1 << FRAC_BITS)
#define INSIDE(x, y) ((x) >= 0 && (x) < src_cols && (y) >= 0 && (y) < src_rows)
#define FETCH(x, y) (INSIDE(x, y) ? srcptr[mad24((int)(y), src_step, src_offset + (x))] : border)

__kernel void warp_perspective(__global const uchar* srcptr, int src_step, int src_offset, int src_rows, int src_cols,
                               __global uchar* dstptr, int dst_step, int dst_offset, int dst_rows, int dst_cols,
                               __constant float* M, uchar border)
{
    int dx = get_global_id(0);
    int dy = get_global_id(1);
    if (dx < dst_cols && dy < dst_rows)
    {
        float w = M[6] * dx + M[7] * dy + M[8];
        w = w != 0.0f ? FRAC_ONE / w : 0.0f;
        int X = convert_int_rte((M[0] * dx + M[1] * dy + M[2]) * w);
        int Y = convert_int_rte((M[3] * dx + M[4] * dy + M[5]) * w);
        short sx = convert_short_sat(X >> FRAC_BITS), sy = convert_short_sat(Y >> FRAC_BITS);
        short ax = (short)(X & (FRAC_ONE - 1)), ay = (short)(Y & (FRAC_ONE - 1));

        int top = FETCH(sx, sy) * (FRAC_ONE - ax) + FETCH(sx + 1, sy) * ax;
        int bottom = FETCH(sx, sy + 1) * (FRAC_ONE - ax) + FETCH(sx + 1, sy + 1) * ax;
        int value = top * (FRAC_ONE - ay) + bottom * ay;
        dstptr[mad24(dy, dst_step, dst_offset + dx)] = convert_uchar_sat((value + (1 << (2 * FRAC_BITS - 1))) >> (2 * FRAC_BITS));
    }
}
