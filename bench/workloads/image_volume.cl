// Marches rays through a volume of 16-bit densities, with a trilinear filter and a border.
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

kernel void image_volume(read_only image3d_t volume, write_only image2d_t view, int steps) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 screen = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(view));
  float4 position = (float4)(screen, 0, 0), step = (float4)(0.4f * (screen - 0.5f), 1, 0) / steps;
  float light = 0, clear = 1;
  for (int i = 0; i < steps; i++, position += step) {
    float density = read_imagef(volume, smooth, position).x;
    light += clear * 0.05f * density * density;
    clear *= 1 - 0.05f * density;
  }
  write_imagef(view, at, (float4)light);
}
