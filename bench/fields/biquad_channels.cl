// A recursive filter on each of many channels, whose samples are interleaved 16-bit integers.
kernel void biquad_channels(global const short* in, global short* out, int channels, int samples, float4 c) {
  int channel = get_global_id(0);
  float s1 = 0.0f, s2 = 0.0f;
  for (int t = 0; t < samples; t++) {
    float x = in[t * channels + channel], y = c.x * x + s1;
    s1 = c.y * x - c.z * y + s2;
    s2 = c.x * x - c.w * y;
    out[t * channels + channel] = convert_short_sat_rte(y);
  }
}
