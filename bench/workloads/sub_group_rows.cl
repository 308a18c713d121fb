// Softmax of each row of a matrix, with a sub-group to a row.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sub_group_rows(global const float* in, global float* out, int width) {
  int row = get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
  int lane = get_sub_group_local_id(), lanes = get_sub_group_size();
  float most = -INFINITY, sum = 0;
  for (int x = lane; x < width; x += lanes) most = max(most, in[row * width + x]);
  most = sub_group_reduce_max(most);
  for (int x = lane; x < width; x += lanes) sum += exp(in[row * width + x] - most);
  sum = sub_group_reduce_add(sum);
  for (int x = lane; x < width; x += lanes) out[row * width + x] = exp(in[row * width + x] - most) / sum;
}
