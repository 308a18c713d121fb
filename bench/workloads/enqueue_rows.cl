// Each work-item starts a child for one row of a triangle, as long as the row is.
kernel void enqueue_rows(global const float* in, global float* out, int width) {
  int row = get_global_id(0), length = (row + 1) * width / get_global_size(0);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(length), ^{
    int x = get_global_id(0);
    out[row * width + x] = sqrt(in[row * width + x]) + row;
  });
}
