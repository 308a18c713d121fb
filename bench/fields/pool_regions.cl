// Averages bilinear samples of feature maps over a grid of bins for each region of interest.
typedef struct { int low, high; float frac; } Span;

inline Span locate(float v, int size) {
  Span s;
  s.low = (int)v;
  if (s.low >= size - 1) {
    s.high = s.low = size - 1;
    s.frac = 0.f;
  } else {
    s.high = s.low + 1;
    s.frac = v - s.low;
  }
  return s;
}

__kernel void pool_regions(__global const float* features, __global const float4* rois, __global float* out,
                           __private const int channels, __private const int height, __private const int width) {
  const int pw = get_global_id(0), ph = get_global_id(1);
  const int c = get_global_id(2) % channels, r = get_global_id(2) / channels;
  const float4 box = rois[r] * (float4)(width, height, width, height);
  const float2 start = fmin(box.lo, box.hi);
  const float2 bin = fmax(fabs(box.hi - box.lo), 1.f) / (float2)(get_global_size(0), get_global_size(1));
  const int2 grid = convert_int2(ceil(bin));
  __global const float* plane = features + c * height * width;

  float sum = 0.f;
  for (int iy = 0; iy < grid.y; iy++) {
    const Span y = locate(start.y + bin.y * (ph + (iy + .5f) / grid.y), height);
    for (int ix = 0; ix < grid.x; ix++) {
      const Span x = locate(start.x + bin.x * (pw + (ix + .5f) / grid.x), width);
      sum += (1.f - y.frac) * ((1.f - x.frac) * plane[y.low * width + x.low] + x.frac * plane[y.low * width + x.high]) +
             y.frac * ((1.f - x.frac) * plane[y.high * width + x.low] + x.frac * plane[y.high * width + x.high]);
    }
  }
  out[(get_global_id(2) * get_global_size(1) + ph) * get_global_size(0) + pw] = sum / (grid.x * grid.y);
}
