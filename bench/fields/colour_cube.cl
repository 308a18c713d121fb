// Grades 16-bit pixels through a 3-D colour table with tetrahedral interpolation.
#define NODE(dr, dg, db) vload3(((c.z + (db)) * level + c.y + (dg)) * level + c.x + (dr), cube)

kernel void colour_cube(global const ushort4 *src, global ushort4 *dst, global const float *cube, const uint level,
                        const uint width, const uint height)
{
  const uint x = get_global_id(0), y = get_global_id(1);
  if(x >= width || y >= height) return;

  const ushort4 pixel = src[y * width + x];
  const float3 p = convert_float3(pixel.xyz) * ((level - 1) / 65536.0f);
  const uint3 c = min(convert_uint3(p), (uint3)(level - 2));
  const float3 f = p - convert_float3(c);
  const float3 first = NODE(0, 0, 0), last = NODE(1, 1, 1);
  float3 v;
  if(f.x > f.y)
  {
    if(f.y > f.z) v = (1 - f.x) * first + (f.x - f.y) * NODE(1, 0, 0) + (f.y - f.z) * NODE(1, 1, 0) + f.z * last;
    else if(f.x > f.z) v = (1 - f.x) * first + (f.x - f.z) * NODE(1, 0, 0) + (f.z - f.y) * NODE(1, 0, 1) + f.y * last;
    else v = (1 - f.z) * first + (f.z - f.x) * NODE(0, 0, 1) + (f.x - f.y) * NODE(1, 0, 1) + f.y * last;
  }
  else
  {
    if(f.z > f.y) v = (1 - f.z) * first + (f.z - f.y) * NODE(0, 0, 1) + (f.y - f.x) * NODE(0, 1, 1) + f.x * last;
    else if(f.z > f.x) v = (1 - f.y) * first + (f.y - f.z) * NODE(0, 1, 0) + (f.z - f.x) * NODE(0, 1, 1) + f.x * last;
    else v = (1 - f.y) * first + (f.y - f.x) * NODE(0, 1, 0) + (f.x - f.z) * NODE(1, 1, 0) + f.z * last;
  }
  dst[y * width + x] = (ushort4)(convert_ushort3_sat_rte(v * 65535.0f), pixel.w);
}
