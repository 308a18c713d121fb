// Polyphase conversion of 16-bit stereo sound from 44.1 to 48 kHz.
__kernel void resample_audio(__global const short2* input, __constant float* taps, __global float2* output,
                             int frames, int up, int down, int length) {
  int n = get_global_id(0);
  long position = (long)n * down;
  int centre = (int)(position / up);
  int phase = (int)(position % up);
  __constant float* h = taps + phase * length;

  float2 sum = (float2)(0.0f);
  for (int k = 0; k < length; k++) {
    int i = centre + length / 2 - k;
    if (i >= 0 && i < frames) sum += h[k] * convert_float2(input[i]);
  }
  output[n] = sum * (1.0f / 32768.0f);
}
