// A bank of filters on 16-bit samples, each keeping one output in five.
kernel void decimate_bands(global const short* samples, global const short* taps, global short* out, int count, int length) {
  int i = get_global_id(0), band = get_global_id(1), sum = 1 << 14;
  if (i >= length) return;
  for (int k = 0; k < count; k++) sum = mad24((int)samples[5 * i + k], (int)taps[band * count + k], sum);
  out[band * length + i] = convert_short_sat(sum >> 15);
}
