// A whole 256-point transform in local memory.
kernel void local_fft(global const float2* in, global float2* out) {
  local float2 data[256];
  uint lane = get_local_id(0), base = get_group_id(0) * 256;
  for (uint i = lane; i < 256; i += 128) {
    uint reversed = 0;
    for (int bit = 0; bit < 8; bit++) reversed |= (i >> bit & 1) << (7 - bit);
    data[reversed] = in[base + i];
  }
  for (uint span = 1; span < 256; span <<= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    uint k = lane % span, top = lane / span * 2 * span + k;
    float angle = -M_PI_F * k / span;
    float2 w = (float2)(cos(angle), sin(angle)), a = data[top], b = data[top + span];
    b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
    data[top] = a + b;
    data[top + span] = a - b;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[base + lane] = data[lane];
  out[base + lane + 128] = data[lane + 128];
}
