// A matrix product in which each work-item makes a block of four by four, on float4.
kernel void product_quads(global const float4* a, global const float4* b, global float4* c, int quads) {
  int x = get_global_id(0), y = get_global_id(1) * 4;
  float4 sum[4] = {0.0f, 0.0f, 0.0f, 0.0f};
  for (int k = 0; k < quads; k++) {
    float4 b0 = b[4 * k * quads + x], b1 = b[(4 * k + 1) * quads + x], b2 = b[(4 * k + 2) * quads + x], b3 = b[(4 * k + 3) * quads + x];
    for (int r = 0; r < 4; r++) {
      float4 v = a[(y + r) * quads + k];
      sum[r] += v.x * b0 + v.y * b1 + v.z * b2 + v.w * b3;
    }
  }
  for (int r = 0; r < 4; r++) c[(y + r) * quads + x] = sum[r];
}
