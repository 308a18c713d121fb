// Region-of-interest alignment: pools bilinear samples of a feature map into a fixed grid for each proposed box.
float bilinear(global const float* plane, int width, int height, float x, float y) {
  x = clamp(x, 0.0f, width - 1.0f);
  y = clamp(y, 0.0f, height - 1.0f);
  int left = (int)x, top = (int)y;
  int right = min(left + 1, width - 1), bottom = min(top + 1, height - 1);
  float fx = x - left, fy = y - top;
  float above = mix(plane[top * width + left], plane[top * width + right], fx);
  float below = mix(plane[bottom * width + left], plane[bottom * width + right], fx);
  return mix(above, below, fy);
}

kernel void align_regions(global const float* features, global const float2* centres, global const float2* sizes,
                          global float* pooled, int total, int channels, int width, int height, int bins, float scale) {
  int index = get_global_id(0);
  if (index >= total) return;
  int bx = index % bins;
  int by = index / bins % bins;
  int channel = index / (bins * bins) % channels;
  int box = index / (bins * bins * channels);

  float2 size = sizes[box] * scale;
  float2 corner = centres[box] * scale - 0.5f * size - 0.5f;
  float2 bin = size / (float)bins;
  int nx = max((int)ceil(bin.x), 1), ny = max((int)ceil(bin.y), 1);
  global const float* plane = features + channel * width * height;

  float sum = 0.0f;
  for (int j = 0; j < ny; j++) {
    float y = corner.y + (by + (j + 0.5f) / ny) * bin.y;
    for (int i = 0; i < nx; i++) sum += bilinear(plane, width, height, corner.x + (bx + (i + 0.5f) / nx) * bin.x, y);
  }
  pooled[index] = sum / (nx * ny);
}
