// Non-local means: each grey pixel becomes an average of those nearby, weighted by how alike their patches are.
#define SEARCH 3
#define PATCH 1

float pixel(global const uchar* image, int x, int y, int width, int height) {
  return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)] * (1.0f / 255.0f);
}

kernel void patch_denoise(global const uchar* image, global float* result, int width, int height, float strength) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float falloff = 1.0f / (strength * strength * (2 * PATCH + 1) * (2 * PATCH + 1));
  float sum = 0.0f, total = 0.0f;
  for (int dy = -SEARCH; dy <= SEARCH; dy++) {
    for (int dx = -SEARCH; dx <= SEARCH; dx++) {
      float unlike = 0.0f;
      for (int j = -PATCH; j <= PATCH; j++) {
        for (int i = -PATCH; i <= PATCH; i++) {
          float d = pixel(image, x + i, y + j, width, height) - pixel(image, x + dx + i, y + dy + j, width, height);
          unlike += d * d;
        }
      }
      float weight = exp(-unlike * falloff);
      sum += weight * pixel(image, x + dx, y + dy, width, height);
      total += weight;
    }
  }
  result[y * width + x] = sum / total;
}
