// A fully connected layer: both operands are read along their rows, and the first id picks the row.
kernel void dense_layer(global const float* in, global const float* weights, global float* out, int batch, int inputs, int outputs) {
  int sample = get_global_id(0), unit = get_global_id(1);
  if (sample >= batch || unit >= outputs) return;
  float sum = 0.0f;
  for (int k = 0; k < inputs; k++) sum += in[sample * inputs + k] * weights[unit * inputs + k];
  out[sample * outputs + unit] = tanh(sum);
}
