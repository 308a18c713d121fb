// Frequency-domain beamforming: the power from each direction in each bin, over an array of microphones.
__kernel void steer_beams(__global const float2* spectra, __constant float2* sensors, __global float* power,
                          int channels, int bins, int beams, float binWidth, float speed) {
  const int bin = get_global_id(0);
  const int beam = get_global_id(1);
  if (bin >= bins) return;

  const float angle = 2.0f * M_PI_F * beam / beams;
  const float2 direction = (float2)(cos(angle), sin(angle));
  const float wavenumber = 2.0f * M_PI_F * bin * binWidth / speed;

  float2 sum = (float2)(0.0f, 0.0f);
  for (int ch = 0; ch < channels; ch++) {
    float c;
    float s = sincos(wavenumber * dot(sensors[ch], direction), &c);
    float2 x = spectra[ch * bins + bin];
    sum.x += x.x * c - x.y * s;
    sum.y += x.x * s + x.y * c;
  }
  power[beam * bins + bin] = dot(sum, sum) / channels;
}
