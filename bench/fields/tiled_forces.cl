// Coulomb potential on a grid, with the atoms staged through local memory.
kernel void tiled_forces(global const float4* atoms, global float* potential, local float4* staged, int count, int w) {
  int x = get_global_id(0), y = get_global_id(1), lane = get_local_id(1) * get_local_size(0) + get_local_id(0);
  int size = get_local_size(0) * get_local_size(1);
  float sum = 0.0f;
  for (int first = 0; first < count; first += size) {
    if (first + lane < count) staged[lane] = atoms[first + lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < min(size, count - first); i++) {
      float dx = 0.01f * x - staged[i].x, dy = 0.01f * y - staged[i].y;
      sum += staged[i].w / sqrt(dx * dx + dy * dy + staged[i].z * staged[i].z + 0.1f);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  potential[y * w + x] = sum;
}
