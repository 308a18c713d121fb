// Radar detection at a constant false-alarm rate: each range cell's power against the noise on its louder side.
#define GUARD 3
#define TRAIN 16
#define HALO (GUARD + TRAIN)

kernel void detect_echoes(global const short2* samples, global float* decibels, global uchar* detected,
                          local float* power, int ranges, float threshold) {
  int lid = get_local_id(0), size = get_local_size(0);
  int range = get_global_id(0), row = get_global_id(1) * ranges;
  int first = get_group_id(0) * size - HALO;

  for (int i = lid; i < size + 2 * HALO; i += size) {
    float2 iq = convert_float2(samples[row + clamp(first + i, 0, ranges - 1)]);
    power[i] = dot(iq, iq) + 1.0f;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (range >= ranges) return;

  int centre = lid + HALO;
  float before = 0.0f, after = 0.0f;
  for (int k = GUARD + 1; k <= HALO; k++) {
    before += power[centre - k];
    after += power[centre + k];
  }
  float own = power[centre];
  float ratio = own * TRAIN / fmax(before, after);
  decibels[row + range] = 10.0f * log10(ratio);
  detected[row + range] = ratio > threshold && own >= power[centre - 1] && own > power[centre + 1];
}
