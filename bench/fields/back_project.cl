// Tomography: each pixel sums interpolated readings over all angles.
kernel void back_project(global const float* readings, constant float2* directions, global float* image, int side, int angles, int detectors) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= side || y >= side) return;
  float2 p = (float2)(x, y) - 0.5f * side;
  float sum = 0.0f;
  for (int a = 0; a < angles; a++) {
    float s = dot(p, directions[a]) + 0.5f * detectors;
    int left = (int)floor(s);
    if (left >= 0 && left + 1 < detectors) sum += mix(readings[a * detectors + left], readings[a * detectors + left + 1], s - left);
  }
  image[y * side + x] = sum;
}
