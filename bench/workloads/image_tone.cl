// A photo editor's step on each pixel: exposure, saturation and a gamma curve, from float to 8 bits.
constant sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void image_tone(read_only image2d_t in, write_only image2d_t out, int width, int height, float gain, float gamma) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  float4 pixel = read_imagef(in, plain, (int2)(x, y));
  float grey = dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
  pixel.xyz = powr(fmax(gain * mix((float3)grey, pixel.xyz, 1.25f), 0.0f), (float3)gamma);
  write_imagef(out, (int2)(x, y), pixel);
}
