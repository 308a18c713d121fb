// Gradient noise in several octaves, from an integer hash.
float corner(int2 cell, float2 offset) {
  uint h = (cell.x * 374761393u + cell.y * 668265263u) * 1274126177u;
  switch (h >> 30) {
    case 0: return offset.x + offset.y;
    case 1: return offset.y - offset.x;
    case 2: return offset.x - offset.y;
    default: return -offset.x - offset.y;
  }
}
kernel void fade_noise(global float* out, int w, int octaves, float scale) {
  float2 p = (float2)(get_global_id(0), get_global_id(1)) * scale;
  float sum = 0.0f;
  for (int o = 0; o < octaves; o++, p *= 2.0f) {
    float2 whole, f = fract(p, &whole), s = smoothstep(0.0f, 1.0f, f);
    int2 c = convert_int2(whole);
    float top = mix(corner(c, f), corner(c + (int2)(1, 0), f - (float2)(1, 0)), s.x);
    float bottom = mix(corner(c + (int2)(0, 1), f - (float2)(0, 1)), corner(c + 1, f - 1.0f), s.x);
    sum += pow(0.55f, (float)o) * mix(top, bottom, s.y);
  }
  out[get_global_id(1) * w + get_global_id(0)] = sum;
}
