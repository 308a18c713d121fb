float stretch(float value, float low, float high) {
  return (value - low) / (high - low);
}

kernel void contrast(global float* pixels, float low, float high) {
  size_t i = get_global_id(0);
  float level = stretch(pixels[i], low, high);
  if (level > 1) level = 1;
  pixels[i] = 255 * level;
}
