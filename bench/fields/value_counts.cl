// A histogram of a 16-bit image, straight into global memory.
kernel void value_counts(global const ushort* pixels, global uint* bins, uint n) {
  uint i = get_global_id(0);
  if (i < n) atomic_inc(&bins[pixels[i] >> 6]);
}
