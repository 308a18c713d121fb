// An edge-preserving filter of float4 pixels.
kernel void bilateral(global const float4* in, global float4* out, int w, int h, int radius, float space, float range) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= w || y >= h) return;
  float4 centre = in[y * w + x], sum = 0.0f;
  float total = 0.0f;
  for (int v = max(y - radius, 0); v <= min(y + radius, h - 1); v++)
    for (int u = max(x - radius, 0); u <= min(x + radius, w - 1); u++) {
      float4 other = in[v * w + u], d = other - centre;
      float weight = exp(-((u - x) * (u - x) + (v - y) * (v - y)) * space - dot(d.xyz, d.xyz) * range);
      sum += weight * other;
      total += weight;
    }
  out[y * w + x] = sum / total;
}
