// Gamma and saturation of packed pixels.
kernel void tone_curve(global const uint* in, global uint* out, float gamma, float saturation) {
  size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
  float4 colour = convert_float4(as_uchar4(in[i])) / 255.0f;
  float3 linear = pow(colour.xyz, gamma);
  float grey = dot(linear, (float3)(0.2126f, 0.7152f, 0.0722f));
  out[i] = as_uint(convert_uchar4_sat_rte((float4)(sqrt(fmax(mix((float3)grey, linear, saturation), 0.0f)), colour.w) * 255.0f));
}
