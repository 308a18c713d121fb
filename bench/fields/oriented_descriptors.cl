// Makes a 256-bit descriptor for each key point by comparing pixel pairs of a pattern turned to its angle.
#define MARGIN 30

inline uchar probe(__global const uchar* centre, int step, char2 p, float sina, float cosa)
{
    return centre[convert_int_rte(p.x * sina + p.y * cosa) * step + convert_int_rte(p.x * cosa - p.y * sina)];
}

__kernel void oriented_descriptors(__global const uchar* img, int step, __global const float* keypoints, int count, float2 area,
                                   __constant char4* pattern, __global uchar* desc)
{
    const int part = get_global_id(0), idx = get_global_id(1);
    if (idx < count)
    {
        __global const float* kp = keypoints + idx * 3;
        int2 loc = convert_int2(vload2(0, kp) * area) + MARGIN;
        float cosa, sina = sincos(radians(kp[2] * 360.0f), &cosa);
        __global const uchar* centre = img + mad24(loc.y, step, loc.x);
        pattern += part * 8;
        int bits = 0;
        for (int i = 0; i < 8; i++, pattern++)
            bits |= (probe(centre, step, (*pattern).lo, sina, cosa) < probe(centre, step, (*pattern).hi, sina, cosa)) << i;
        desc[idx * 32 + part] = (uchar)bits;
    }
}
