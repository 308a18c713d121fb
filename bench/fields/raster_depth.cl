// Rasterises small triangles with fixed-point edge functions into a depth and id buffer by atomic minimum.
int edge(int2 a, int2 b, int2 p) { return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x); }

kernel void raster_depth(global const short2* centres, global const short2* corners, global const ushort4* depths, uint count,
                         int2 screen, volatile global uint* zbuffer) {
    uint tri = get_global_id(0);
    if (tri >= count) return;
    int2 centre = convert_int2(centres[tri]) << 4;
    int2 a = centre + convert_int2(corners[3 * tri]);
    int2 b = centre + convert_int2(corners[3 * tri + 1]);
    int2 c = centre + convert_int2(corners[3 * tri + 2]);
    int area = edge(a, b, c);
    if (area <= 0) return;

    int4 box = (int4)(min(min(a, b), c), max(max(a, b), c)) >> 4;
    box = clamp(box, (int4)(0), screen.xyxy - 1);
    long3 z = convert_long3(depths[tri].xyz);
    for (int y = box.y; y <= box.w; y++) {
        int2 p = (int2)(box.x, y) * 16 + 8;
        int3 w = (int3)(edge(b, c, p), edge(c, a, p), edge(a, b, p));
        for (int x = box.x; x <= box.z; x++, w += 16 * (int3)(b.y - c.y, c.y - a.y, a.y - b.y)) {
            if ((w.x | w.y | w.z) < 0) continue;
            uint depth = (w.x * z.x + w.y * z.y + w.z * z.z) / area;
            atomic_min(zbuffer + y * screen.x + x, depth << 16 | tri);
        }
    }
}
