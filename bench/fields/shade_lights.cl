// Shades a geometry buffer with microfacet point lights and stores half-precision colour.
typedef struct { float4 position_range; float4 colour; } Light;

inline float4 mul_matrix(float16 m, float4 v)
{
    return (float4)(dot(m.lo.lo, v), dot(m.lo.hi, v), dot(m.hi.lo, v), dot(m.hi.hi, v));
}

inline float saturate(float x) { return clamp(x, 0.f, 1.f); }

__kernel void shade_lights(__global const uchar4* albedo, __global const char4* normals, __global const float* depths, float16 unproject,
                           __global const Light* lights, int nlights, __global half* colour)
{
    int2 id = (int2)(get_global_id(0), get_global_id(1)), dim = (int2)(get_global_size(0), get_global_size(1));
    int idx = id.x + id.y * dim.x;
    float4 h = mul_matrix(unproject, (float4)((convert_float2(id) + 0.5f) / convert_float2(dim) * 2.f - 1.f, depths[idx], 1.f));
    float3 p = h.xyz / h.w, v = fast_normalize(-p);
    float4 base = convert_float4(albedo[idx]) * (1.f / 255.f), packed = convert_float4(normals[idx]);
    float3 n = normalize(packed.xyz + 0.5f);
    n *= copysign(1.f, dot(n, v));
    float metal = step(64.f, packed.w), a2 = pown(mix(0.6f, 1.f, base.w), 4);
    float3 f0 = mix((float3)(0.04f), base.xyz, metal), sum = 0.03f * base.xyz;

    for (int i = 0; i < nlights; ++i)
    {
        Light light = lights[i];
        float dist = distance(light.position_range.xyz, p);
        float3 l = (light.position_range.xyz - p) * native_recip(dist + 1e-3f);
        float nl = dot(n, l), fade = 1.f - smoothstep(0.f, 3.f * light.position_range.w, dist);
        if (nl <= 0.f || fade <= 0.f)
            continue;
        float3 mid = normalize(l + v);
        float nh = saturate(dot(n, mid)), nv = saturate(dot(n, v));
        float denom = nh * nh * (a2 - 1.f) + 1.f;
        float specular = native_divide(a2, M_PI_F * denom * denom * (4.f * nl * nv + 0.5f));
        float3 fresnel = f0 + (1.f - f0) * pow(1.f - saturate(dot(mid, v)), 5.f);
        sum += (base.xyz * (1.f - metal) * M_1_PI_F + fresnel * specular) * light.colour.xyz * nl * fade;
    }
    vstore_half4((float4)(sum, 1.f), idx, colour);
}
