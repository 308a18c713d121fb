// Flattens a stack of 8-bit layers, each with its own blend mode and opacity.
typedef enum { MODE_NORMAL, MODE_MULTIPLY, MODE_SCREEN, MODE_OVERLAY, MODE_SOFT_LIGHT, MODE_DODGE } BlendMode;
typedef struct { int mode; float opacity; } LayerInfo;

static float3 blend(BlendMode mode, float3 a, float3 b)
{
  switch (mode)
    {
    case MODE_MULTIPLY:
      return a * b;
    case MODE_SCREEN:
      return a + b - a * b;
    case MODE_OVERLAY:
      return select(2.0f * a * b, 1.0f - 2.0f * (1.0f - a) * (1.0f - b), isgreater(a, (float3)(0.5f)));
    case MODE_SOFT_LIGHT:
      return b < 0.5f ? a - (1.0f - 2.0f * b) * a * (1.0f - a) : a + (2.0f * b - 1.0f) * (sqrt(a) - a);
    case MODE_DODGE:
      return fmin(a / fmax(1.0f - b, 0.01f), 1.0f);
    default:
      return b;
    }
}

__kernel void flatten_layers(__global const uchar4 *layers, __constant LayerInfo *info, int count, __global uchar4 *result)
{
  const size_t gid = get_global_id(0);
  float4 acc = (float4)(0.5f, 0.5f, 0.5f, 0.0f);
  for (int l = 0; l < count; l++)
    {
      float4 top = convert_float4(layers[l * get_global_size(0) + gid]) / 255.0f;
      float alpha = top.w * info[l].opacity;
      if (alpha == 0.0f)
        continue;
      acc.xyz = clamp(mix(acc.xyz, blend((BlendMode)info[l].mode, acc.xyz, top.xyz), alpha), 0.0f, 1.0f);
      acc.w += alpha * (1.0f - acc.w);
    }
  result[gid] = convert_uchar4_sat_rte(acc * 255.0f);
}
