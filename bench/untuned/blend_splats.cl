// Gaussian splatting: each tile's pixels blend its list of elliptical splats from front to back until opaque.
#define TILE 16
#define BATCH (TILE * TILE)

kernel void blend_splats(global const float2* centres, global const float2* axes, global const float* skews,
                         global const float4* colours, global const int* counts, global float4* image, int width,
                         int height, int capacity) {
  local float2 centre[BATCH];
  local float4 conic[BATCH], colour[BATCH];
  int x = get_global_id(0), y = get_global_id(1);
  int lid = get_local_id(1) * TILE + get_local_id(0);
  int tile = get_group_id(1) * get_num_groups(0) + get_group_id(0);
  int count = counts[tile];
  bool inside = x < width && y < height, done = !inside;
  float2 here = (float2)(get_local_id(0) + 0.5f, get_local_id(1) + 0.5f);
  float3 sum = (float3)(0.0f);
  float clear = 1.0f;

  for (int base = 0; base < count; base += BATCH) {
    if (base + lid < count) {
      int s = tile * capacity + base + lid;
      float2 a = axes[s];
      centre[lid] = centres[s];
      conic[lid] = (float4)(a.x * a.x, 2.0f * skews[s] * a.x * a.y, a.y * a.y, 0.0f);
      colour[lid] = colours[s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < min(BATCH, count - base) && !done; k++) {
      float2 d = centre[k] - here;
      float4 q = conic[k];
      float reach = q.x * d.x * d.x + q.y * d.x * d.y + q.z * d.y * d.y;
      if (reach > 9.0f) continue;
      float alpha = fmin(0.99f, colour[k].w * exp(-0.5f * reach));
      sum += colour[k].xyz * (alpha * clear);
      clear *= 1.0f - alpha;
      done = clear < 0.001f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (inside) image[y * width + x] = (float4)(sum, 1.0f - clear);
}
