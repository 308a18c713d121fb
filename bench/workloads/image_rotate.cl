// Turns and scales an 8-bit picture, with a bilinear filter that comes as an argument.
kernel void image_rotate(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, float2 turn) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 p = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out)) - 0.5f;
  float2 q = (float2)(p.x * turn.x - p.y * turn.y, p.x * turn.y + p.y * turn.x) + 0.5f;
  write_imagef(out, at, read_imagef(in, sampler, q));
}
