// The gates of a recurrent cell, from their four pre-activations.
float logistic(float x) { return 1.0f / (1.0f + exp(-x)); }

kernel void lstm_cell(global const float* gates, global const float* bias, global const float* cell, global float* nextCell,
                      global float* hidden, int units) {
  int sample = get_global_id(0) / units, unit = get_global_id(0) % units;
  float g[4];
  for (int i = 0; i < 4; i++) g[i] = gates[(sample * 4 + i) * units + unit] + bias[i * units + unit];
  float c = logistic(g[1]) * cell[get_global_id(0)] + logistic(g[0]) * tanh(g[2]);
  nextCell[get_global_id(0)] = c;
  hidden[get_global_id(0)] = logistic(g[3]) * tanh(c);
}
