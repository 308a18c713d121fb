// The complex cross-correlation of two signals at each lag, one group to a lag.
kernel void correlate_lags(global const float2* a, global const float2* b, global float2* out, local float2* sums, int n) {
  int lane = get_local_id(0), size = get_local_size(0), lag = get_group_id(0);
  float2 sum = 0.0f;
  for (int i = lane; i + lag < n; i += size) {
    float2 p = a[i + lag], q = b[i];
    sum += (float2)(p.x * q.x + p.y * q.y, p.y * q.x - p.x * q.y);
  }
  sums[lane] = sum;
  for (int left = size; left > 1; left = (left + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < left / 2) sums[lane] += sums[lane + (left + 1) / 2];
  }
  if (lane == 0) out[lag] = sums[0];
}
