// Gives each box the Morton code of its centre, and merges the centres' bounds through ordered-integer atomics.
typedef struct { float4 pmin; float4 pmax; } bbox;

uint expand_bits(uint v)
{
    v = (v | v << 16) & 0x030000FFu;
    v = (v | v << 8) & 0x0300F00Fu;
    v = (v | v << 4) & 0x030C30C3u;
    return (v | v << 2) & 0x09249249u;
}

int ordered(float f) { int i = as_int(f); return i >= 0 ? i : i ^ 0x7FFFFFFF; }

__kernel void spread_morton(__global const bbox* boxes, int n, float4 scene, __global uint2* codes, __global int* bounds)
{
    __local int shared[6];
    const int lid = get_local_id(0);
    if (lid < 6) shared[lid] = lid < 3 ? INT_MAX : INT_MIN;
    barrier(CLK_LOCAL_MEM_FENCE);

    const int per_item = (n + get_global_size(0) - 1) / get_global_size(0);
    const int begin = get_global_id(0) * per_item, end = min(begin + per_item, n);
    float3 lo = FLT_MAX, hi = -FLT_MAX;
    for (int i = begin; i < end; ++i)
    {
        float3 c = 0.5f * (boxes[i].pmin + boxes[i].pmax).xyz;
        lo = fmin(lo, c);
        hi = fmax(hi, c);
        uint3 q = min(convert_uint3_sat((c - scene.xyz) * (scene.w * 1024.f)), 1023u);
        codes[i] = (uint2)(expand_bits(q.x) * 4 + expand_bits(q.y) * 2 + expand_bits(q.z), i);
    }
    for (int axis = 0; axis < 3; ++axis)
    {
        atomic_min(shared + axis, ordered(((float*)&lo)[axis]));
        atomic_max(shared + 3 + axis, ordered(((float*)&hi)[axis]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 3) atomic_min(bounds + lid, shared[lid]);
    else if (lid < 6) atomic_max(bounds + lid, shared[lid]);
}
