// Viterbi decoding of a 64-state convolutional code: a work-item to a state, and the first traces the path back.
#define STATES 64
#define MAX_STEPS 192

inline int branchCost(uint reg, char2 soft) {
  int a = (popcount(reg & 0x6d) & 1) ? soft.x : -soft.x;
  int b = (popcount(reg & 0x4f) & 1) ? soft.y : -soft.y;
  return a + b;
}

__kernel void viterbi_decode(__global const char2* received, __global uchar* bits, int steps) {
  __local int metric[2][STATES];
  __local uchar decision[MAX_STEPS][STATES];
  const uint s = get_local_id(0), frame = get_group_id(0);

  metric[0][s] = s == 0 ? 0 : 10000;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int t = 0; t < steps; t++) {
    char2 soft = received[frame * steps + t];
    int m0 = metric[t & 1][s >> 1] + branchCost(s, soft);
    int m1 = metric[t & 1][(s >> 1) + STATES / 2] + branchCost(s + STATES, soft);
    metric[(t + 1) & 1][s] = min(m0, m1);
    decision[t][s] = m1 < m0;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (s == 0) {
    int state = 0;
    for (int i = 1; i < STATES; i++)
      if (metric[steps & 1][i] < metric[steps & 1][state]) state = i;
    for (int t = steps - 1; t >= 0; t--) {
      bits[frame * steps + t] = state & 1;
      state = (state >> 1) | (decision[t][state] << 5);
    }
  }
}
