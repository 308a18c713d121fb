global int parents = 100;

kernel void enqueue(global int* out, queue_t queue) {
  int start = 3 * get_global_id(0);
  atomic_inc(&parents);
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(3), ^{
    out[start + get_global_id(0)] = parents + start * get_global_id(0);
  });
}
