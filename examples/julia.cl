// For each pixel, counts the steps that z = z * z + c takes to leave the circle of radius 2.
kernel void julia(global int* steps, float2 c, int limit) {
  int x = get_global_id(0), width = get_global_size(0);
  int y = get_global_id(1), height = get_global_size(1);
  float2 z = (float2)(3.2f * x / width - 1.6f, 2.0f * y / height - 1.0f);
  int step = 0;
  while (step < limit && dot(z, z) < 4.0f) {
    z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
    step++;
  }
  steps[y * width + x] = step;
}
