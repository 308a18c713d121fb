// Gives each work-group's values a mean of 0 and a variance of 1.
kernel void group_normalise(global const float* in, global float* out) {
  float x = in[get_global_id(0)];
  float deviation = x - work_group_reduce_add(x) / get_local_size(0);
  float variance = work_group_reduce_add(deviation * deviation) / get_local_size(0);
  out[get_global_id(0)] = deviation * rsqrt(variance);
}
