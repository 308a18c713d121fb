// A strided 3x3 convolution of each channel by itself, with the channels innermost.
kernel void depthwise_conv(global const float* in, global const float* weights, global float* out, int4 shape, int stride) {
  int c = get_global_id(0), x = get_global_id(1), y = get_global_id(2), w = shape.x, h = shape.y, channels = shape.z;
  float sum = 0.0f;
  for (int dy = 0; dy < shape.w; dy++)
    for (int dx = 0; dx < shape.w; dx++) {
      int sx = x * stride + dx - 1, sy = y * stride + dy - 1;
      if (sx < 0 || sy < 0 || sx >= w || sy >= h) continue;
      sum += in[(sy * w + sx) * channels + c] * weights[(dy * shape.w + dx) * channels + c];
    }
  out[(y * get_global_size(1) + x) * channels + c] = clamp(sum, 0.0f, 6.0f);
}
