// Doubles a picture's width with a linear filter. The border shows at both ends, and the result is stored as bytes.
kernel void image_filter(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(out, at, convert_uint4(read_imagef(in, sampler, (float2)(0.5f * at.x + 0.25f, at.y + 0.5f))));
}
