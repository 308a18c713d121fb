// Converts packed three-byte pixels to hue, saturation and value with reciprocal tables, several rows a work-item.
__kernel void bgr_to_hsv(__global const uchar* src, int src_step, __global uchar* dst, int dst_step, int rows, int cols,
                         __constant int* sat_div, __constant int* hue_div)
{
    int x = get_global_id(0);
    int y = get_global_id(1) * ROWS_PER_ITEM;
    if (x >= cols)
        return;
    int si = mad24(y, src_step, x * 3), di = mad24(y, dst_step, x * 3);

    #pragma unroll
    for (int k = 0; k < ROWS_PER_ITEM; ++k)
    {
        if (y < rows)
        {
            uchar3 px = vload3(0, src + si);
            int b = px.x, g = px.y, r = px.z;
            int v = max(max(r, g), b), spread = v - min(min(r, g), b);
            int s = mad24(spread, sat_div[v], 1 << 11) >> 12;
            int h = v == r ? g - b : v == g ? b - r + 2 * spread : r - g + 4 * spread;
            h = mad24(h, hue_div[spread], 1 << 11) >> 12;
            h += h < 0 ? 180 : 0;
            vstore3((uchar3)(convert_uchar_sat(h), (uchar)s, (uchar)v), 0, dst + di);
            ++y;
            si += src_step;
            di += dst_step;
        }
    }
}
