// One level of a four-tap wavelet transform of each row, wrapping at its end.
kernel void wavelet_rows(global const float* in, global float* out, int w) {
  int i = get_global_id(0), row = get_global_id(1) * w;
  const float taps[4] = {0.4829629f, 0.8365163f, 0.2241439f, -0.1294095f};
  float low = 0.0f, high = 0.0f;
  for (int k = 0; k < 4; k++) {
    float v = in[row + (2 * i + k) % w];
    low += taps[k] * v;
    high += (k & 1 ? -1.0f : 1.0f) * taps[3 - k] * v;
  }
  out[row + i] = low;
  out[row + w / 2 + i] = high;
}
