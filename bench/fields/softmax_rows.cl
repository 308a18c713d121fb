// Softmax of each row by one work-group, with two reductions in local memory.
kernel void softmax_rows(global const float* in, global float* out, int columns) {
  local float shared[128];
  int lane = get_local_id(0);
  global const float* row = in + get_group_id(0) * columns;
  float most = -INFINITY, total = 0.0f;
  for (int i = lane; i < columns; i += 128) most = fmax(most, row[i]);
  shared[lane] = most;
  for (int s = 64; s > 0; s /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < s) shared[lane] = fmax(shared[lane], shared[lane + s]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  most = shared[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = lane; i < columns; i += 128) total += exp(row[i] - most);
  shared[lane] = total;
  for (int s = 64; s > 0; s /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < s) shared[lane] += shared[lane + s];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = lane; i < columns; i += 128) out[get_group_id(0) * columns + i] = exp(row[i] - most) / shared[0];
}
