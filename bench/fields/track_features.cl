// Refines the motion of feature points between two frames by iterated least squares over a 7x7 window.
#define WIN 3

float sample(__global const float* img, int2 size, float2 p)
{
    float2 whole;
    float2 f = fract(clamp(p, (float2)(0.0f), convert_float2(size) - 1.5f), &whole);
    int i = (int)whole.y * size.x + (int)whole.x;
    float2 column = mix(vload2(0, img + i), vload2(0, img + i + size.x), f.y);
    return mix(column.s0, column.s1, f.x);
}

__kernel void track_features(__global const float* I, __global const float* J, int2 size, __global const float2* points,
                             __global const float2* guess, __global float2* flow, int iterations)
{
    const int id = get_global_id(0);
    const float2 p = points[id], ex = (float2)(1, 0), ey = (float2)(0, 1);
    float3 patch[2 * WIN + 1][2 * WIN + 1];
    float3 A = 0;
    for (int y = -WIN; y <= WIN; y++)
        for (int x = -WIN; x <= WIN; x++) {
            float2 q = p + (float2)(x, y);
            float2 g = 0.5f * (float2)(sample(I, size, q + ex) - sample(I, size, q - ex), sample(I, size, q + ey) - sample(I, size, q - ey));
            patch[y + WIN][x + WIN] = (float3)(g, sample(I, size, q));
            A += g.xxy * g.xyy;
        }
    float det = A.x * A.z - A.y * A.y;
    float2 v = guess[id];
    for (int k = 0; k < iterations && det > 1e-3f; k++) {
        float2 b = 0;
        for (int y = -WIN; y <= WIN; y++)
            for (int x = -WIN; x <= WIN; x++) {
                float3 t = patch[y + WIN][x + WIN];
                b += t.xy * (sample(J, size, p + v + (float2)(x, y)) - t.z);
            }
        float2 delta = (float2)(A.y * b.y - A.z * b.x, A.y * b.x - A.x * b.y) / det;
        v += 0.5f * delta;
        if (all(fabs(delta) < 0.01f))
            break;
    }
    flow[id] = v;
}
