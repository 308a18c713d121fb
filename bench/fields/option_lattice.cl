// A binomial tree for each option, rolled back by one group in local memory.
kernel void option_lattice(global const float* spots, global float* prices, local float* now, local float* next, int steps) {
  int t = get_local_id(0), option = get_group_id(0);
  float up = 0.3f * sqrt(1.0f / steps), growth = exp(0.02f / steps);
  float chance = (growth - exp(-up)) / (exp(up) - exp(-up));
  now[t] = fmax(spots[option] * exp(up * (2.0f * t - steps)) - 20.0f, 0.0f);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = steps; j > 0; j -= 2) {
    if (t < j) next[t] = (chance * now[t + 1] + (1.0f - chance) * now[t]) / growth;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < j - 1) now[t] = (chance * next[t + 1] + (1.0f - chance) * next[t]) / growth;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) prices[option] = now[0];
}
