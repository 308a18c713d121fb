// A 3x3 convolution layer with padding, one work-item for each output of a flattened launch.
kernel void conv_layer(global const float* in, global const float* weights, global const float* bias, global float* out,
                       int channels, int filters, int h, int w) {
  int id = get_global_id(0);
  if (id >= filters * h * w) return;
  int x = id % w, y = id / w % h, f = id / (w * h);
  float sum = bias[f];
  for (int c = 0; c < channels; c++)
    for (int dy = 0; dy < 3; dy++)
      for (int dx = 0; dx < 3; dx++) {
        int sy = y + dy - 1, sx = x + dx - 1;
        if (sy >= 0 && sy < h && sx >= 0 && sx < w) sum += in[(c * h + sy) * w + sx] * weights[((f * channels + c) * 3 + dy) * 3 + dx];
      }
  out[id] = fmax(sum, 0.0f);
}
