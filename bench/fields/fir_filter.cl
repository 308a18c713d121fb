// A long causal filter.
kernel void fir_filter(global const float* signal, constant float* taps, global float* out, int count, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float sum = 0.0f;
  for (int k = 0; k < count; k++)
    if (i - k >= 0) sum += taps[k] * signal[i - k];
  out[i] = sum;
}
