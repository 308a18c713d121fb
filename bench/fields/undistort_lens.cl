// Removes lens distortion and vignetting from a float RGBA picture, sampling it bicubically.
typedef struct lens_t
{
  float2 centre;
  float focal;
  float k[3];
  float2 tangential;
  float vignette;
} lens_t;

float cubic_weight(float t)
{
  t = fabs(t);
  if(t >= 2.0f) return 0.0f;
  if(t > 1.0f) return ((-0.5f * t + 2.5f) * t - 4.0f) * t + 2.0f;
  return (1.5f * t - 2.5f) * t * t + 1.0f;
}

kernel void undistort_lens(global const float4 *in, global float4 *out, const int width, const int height, const lens_t lens)
{
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  if(x >= width || y >= height) return;

  const float2 p = ((float2)(x, y) - lens.centre) / lens.focal;
  const float r2 = dot(p, p);
  float2 q = p * (1.0f + r2 * (lens.k[0] + r2 * (lens.k[1] + r2 * lens.k[2])));
  q += 2.0f * p.x * p.y * lens.tangential + lens.tangential.yx * (r2 + 2.0f * p * p);
  q = q * lens.focal + lens.centre;

  const int2 base = convert_int2_rtn(q);
  float4 sum = (float4)0.0f;
  float total = 0.0f;
  for(int j = -1; j <= 2; j++)
    for(int i = -1; i <= 2; i++)
    {
      int2 c = base + (int2)(i, j);
      const float w = cubic_weight(c.x - q.x) * cubic_weight(c.y - q.y);
      c = clamp(c, (int2)0, (int2)(width - 1, height - 1));
      sum += w * in[c.y * width + c.x];
      total += w;
    }
  sum /= total;
  sum.xyz *= 1.0f + lens.vignette * r2;
  out[y * width + x] = fmax(sum, 0.0f);
}
