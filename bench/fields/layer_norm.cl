// Normalises each row; one work-item does a whole row in three passes.
kernel void layer_norm(global const float* in, global const float* gain, global float* out, int width) {
  global const float* row = in + get_global_id(0) * width;
  float mean = 0.0f, variance = 0.0f;
  for (int i = 0; i < width; i++) mean += row[i];
  mean /= width;
  for (int i = 0; i < width; i++) variance += pown(row[i] - mean, 2);
  float scale = rsqrt(variance / width + 1e-5f);
  for (int i = 0; i < width; i++) out[get_global_id(0) * width + i] = (row[i] - mean) * scale * gain[i];
}
