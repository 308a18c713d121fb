// A filter whose groups copy their samples in and out asynchronously.
kernel void staged_filter(global const float* in, constant float* taps, global float* out, local float* stage, local float* done, int count) {
  size_t size = get_local_size(0), start = get_group_id(0) * size, t = get_local_id(0);
  event_t copied = async_work_group_copy(stage, in + start, size + count - 1, 0);
  wait_group_events(1, &copied);
  float sum = 0.0f;
  for (int k = 0; k < count; k++) sum = mad(taps[k], stage[t + k], sum);
  done[t] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  copied = async_work_group_copy(out + start, done, size, 0);
  wait_group_events(1, &copied);
}
