// Tone-maps 10-bit high-dynamic-range 4:2:0 video to packed 8-bit RGB, a 2x2 block a work-item.
struct tonemap_params { float yuv2rgb[9]; float gamut[9]; float gain; float peak; int filmic; };

float3 transform(__constant float *m, float3 c) {
    return (float3)(dot(vload3(0, m), c), dot(vload3(1, m), c), dot(vload3(2, m), c));
}

float to_linear(float x) {
    float p = powr(clamp(x, 1e-3f, 1.0f), 1.0f / 78.84375f);
    return powr(max(p - 0.8359375f, 1e-4f) / (18.8515625f - 18.6875f * p), 6.277395f);
}

float shoulder(float x) { return x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f); }

uint map_pixel(float y, float2 uv, __constant struct tonemap_params *p) {
    float3 c = transform(p->yuv2rgb, (float3)((y - 64.0f) / 876.0f, uv));
    c = transform(p->gamut, (float3)(to_linear(c.x), to_linear(c.y), to_linear(c.z)) * p->gain);
    float sig = max(max(c.x, max(c.y, c.z)), 1e-6f);
    c *= (p->filmic ? shoulder(sig) / shoulder(p->peak) : sig / (1.0f + sig)) / sig;
    c = pow(clamp(c, 0.0f, 1.0f), (float3)(1.0f / 2.4f));
    return as_uint(convert_uchar4_sat((float4)(c, 1.0f) * 255.0f + 0.5f));
}

__kernel void tonemap_video(__global const ushort *luma, __global const ushort2 *chroma, __global uint *out, int width,
                            __constant struct tonemap_params *params) {
    int xi = get_global_id(0), yi = get_global_id(1);
    int i = 2 * yi * width + 2 * xi;
    float2 uv = (convert_float2(chroma[yi * (width / 2) + xi]) - 512.0f) / 896.0f;
    out[i] = map_pixel(luma[i], uv, params);
    out[i + 1] = map_pixel(luma[i + 1], uv, params);
    out[i + width] = map_pixel(luma[i + width], uv, params);
    out[i + width + 1] = map_pixel(luma[i + width + 1], uv, params);
}
