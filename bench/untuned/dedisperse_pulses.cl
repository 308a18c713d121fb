// Radio astronomy: sums 8-bit frequency channels along the delay curve of each trial dispersion measure.
// The delays for a unit of dispersion are in 16.16 fixed point.
kernel void dedisperse_pulses(global const uchar* spectra, constant uint* delays, constant uchar* quality,
                              global float* series, int channels, int pitch, int samples) {
  int t = get_global_id(0), trial = get_global_id(1);
  if (t >= samples) return;
  uint sum = 0;
  int used = 0;
  for (int c = 0; c < channels; c++) {
    if (quality[c] == 0) continue;
    int shift = (delays[c] * trial + 0x8000) >> 16;
    sum += spectra[c * pitch + t + shift];
    used++;
  }
  series[trial * samples + t] = (sum - 127.5f * used) * rsqrt((float)max(used, 1));
}
