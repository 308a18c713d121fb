// Rotation about the centre, with nearest-pixel sampling.
kernel void rotate_image(global const uchar4* in, global uchar4* out, int w, int h, float sine, float cosine) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 d = convert_float2(at - (int2)(w, h) / 2);
  int2 from = convert_int2((float2)(d.x * cosine - d.y * sine, d.x * sine + d.y * cosine)) + (int2)(w, h) / 2;
  out[at.y * w + at.x] = all(from >= 0) && all(from < (int2)(w, h)) ? in[from.y * w + from.x] : (uchar4)0;
}
