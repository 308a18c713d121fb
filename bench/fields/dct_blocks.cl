// The 8x8 cosine transform of each block of an image, one group to a block.
kernel void dct_blocks(global const float* in, constant float* basis, global float* out, int w) {
  local float block[8][8], half_done[8][8];
  int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * w + get_global_id(0);
  block[y][x] = in[at];
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += basis[x * 8 + k] * block[y][k];
  half_done[y][x] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0.0f;
  for (int k = 0; k < 8; k++) sum += basis[y * 8 + k] * half_done[k][x];
  out[at] = sum;
}
