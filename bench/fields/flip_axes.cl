// A transposition with no staging.
kernel void flip_axes(global const float* in, global float* out, int w, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < w && y < h) out[x * h + y] = in[y * w + x];
}
