// Sphere tracing of a repeating distance field.
float field(float3 p) {
  float3 cell = p - 4.0f * floor(p / 4.0f) - 2.0f;
  return fmin(length(cell) - 1.0f, p.y + 3.0f + 0.2f * sin(p.x) * cos(p.z));
}

kernel void march_field(global uchar* shade, int w, int h) {
  int id = get_global_id(0), steps = 0;
  float3 direction = normalize((float3)(id % w - 0.5f * w, id / w - 0.5f * h, h));
  for (float t = 0.0f; steps < 60 && t < 40.0f; steps++) {
    float d = field(t * direction);
    if (d < 0.01f) break;
    t += d;
  }
  shade[id] = steps;
}
