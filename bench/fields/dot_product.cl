// Each work-item strides over the whole of two vectors, then the first of each group adds up.
kernel void dot_product(global const float* a, global const float* b, global float* partial, local float* sums, uint n) {
  float sum = 0.0f;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
  sums[get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    for (uint i = 1; i < get_local_size(0); i++) sum += sums[i];
    partial[get_group_id(0)] = sum;
  }
}
