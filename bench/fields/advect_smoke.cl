// Carries smoke density backwards along a wrapped 3-D velocity field with a midpoint step and trilinear sampling.
int wrap_index(int4 c, int4 dim)
{
    c.xyz = (c.xyz + dim.xyz) % dim.xyz;
    return c.x + dim.x * (c.y + dim.y * c.z);
}

#define DEFINE_SAMPLER(name, T)                                                       \
T name(__global const T* f, float4 p, int4 dim)                                       \
{                                                                                     \
    float4 t = p - floor(p);                                                          \
    int4 c = convert_int4(floor(p));                                                  \
    T along[4];                                                                       \
    for (int k = 0; k < 4; k++) {                                                     \
        int4 o = c + (int4)(0, k & 1, k >> 1, 0);                                     \
        along[k] = mix(f[wrap_index(o, dim)], f[wrap_index(o + (int4)(1, 0, 0, 0), dim)], t.x); \
    }                                                                                 \
    return mix(mix(along[0], along[1], t.y), mix(along[2], along[3], t.y), t.z);      \
}
DEFINE_SAMPLER(sample_scalar, float)
DEFINE_SAMPLER(sample_vector, float4)

__kernel void advect_smoke(__global const float4* velocity, __global const float* density, __global const char* solid,
                           __global float* result, int4 dim, float dt)
{
    int4 cell = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    if (any(cell.xyz >= dim.xyz)) return;
    int i = wrap_index(cell, dim);
    if (!solid[i]) {
        result[i] = 0;
        return;
    }
    float4 p = convert_float4(cell);
    float4 v = sample_vector(velocity, p - 0.5f * dt * velocity[i], dim);
    result[i] = 0.995f * sample_scalar(density, p - dt * v, dim);
}
