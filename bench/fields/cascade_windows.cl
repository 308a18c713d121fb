// Runs a cascade of box-feature classifiers over every window of a summed-area table and notes how far each gets.
typedef struct __attribute__((aligned(8))) Stage { int ntrees; float threshold; } Stage;

#define BOX(r) (p[mad24(r.y, step, r.x)] - p[mad24(r.y, step, r.x + r.z)] - p[mad24(r.y + r.w, step, r.x)] + p[mad24(r.y + r.w, step, r.x + r.z)])

__kernel void cascade_windows(__global const int* integral, int step, int2 windows, __global const Stage* stages, int nstages,
                              __global const int4* rects, __global const float4* stumps, __global uchar* depth)
{
    int2 w = (int2)(get_global_id(0), get_global_id(1));
    if (any(w >= windows))
        return;
    __global const int* p = integral + mad24(w.y, step, w.x);
    int stage, node = 0;
    for (stage = 0; stage < nstages; stage++)
    {
        float votes = 0.f;
        for (int i = 0; i < stages[stage].ntrees; i++, node++)
        {
            int4 dark = rects[2 * node], light = rects[2 * node + 1];
            float4 st = stumps[node];
            float response = (BOX(light) - 2 * BOX(dark)) * (1.f / 4096);
            votes += response < st.x ? st.y : -st.y;
        }
        if (votes < stages[stage].threshold)
            break;
    }
    depth[w.y * windows.x + w.x] = stage;
}
