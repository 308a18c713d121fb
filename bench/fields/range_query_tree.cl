// Walks an implicit 2-D partition tree with a private stack and keeps the four closest points near each query.
#define STACK_SIZE 16
#define KEEP 4
typedef struct { float4 bounds; int node; } Pending;

__kernel void range_query_tree(__global const float2* points, __global const float* splits, __global const float2* queries,
                               float radius, int internal, __global int* nearest)
{
    const int gid = get_global_id(0);
    const float2 q = queries[gid];
    float best[KEEP];
    int ids[KEEP];
    for (int i = 0; i < KEEP; i++) { best[i] = radius; ids[i] = -1; }

    Pending stack[STACK_SIZE];
    Pending* top = stack;
    *top++ = (Pending){ (float4)(0, 0, 1, 1), 0 };
    while (top != stack)
    {
        Pending cur = *--top;
        if (distance(q, clamp(q, cur.bounds.xy, cur.bounds.zw)) > best[KEEP - 1])
            continue;
        if (cur.node >= internal)
        {
            float d = distance(q, mix(cur.bounds.xy, cur.bounds.zw, points[cur.node]));
            int slot = KEEP - 1;
            if (d >= best[slot])
                continue;
            for (; slot > 0 && best[slot - 1] > d; slot--) { best[slot] = best[slot - 1]; ids[slot] = ids[slot - 1]; }
            best[slot] = d;
            ids[slot] = cur.node;
            continue;
        }
        Pending low = { cur.bounds, 2 * cur.node + 1 }, high = { cur.bounds, 2 * cur.node + 2 };
        bool low_first;
        if (clz(cur.node + 1) & 1)
            low_first = q.x < (low.bounds.z = high.bounds.x = mix(cur.bounds.x, cur.bounds.z, splits[cur.node]));
        else
            low_first = q.y < (low.bounds.w = high.bounds.y = mix(cur.bounds.y, cur.bounds.w, splits[cur.node]));
        *top++ = low_first ? high : low;
        *top++ = low_first ? low : high;
    }
    for (int i = 0; i < KEEP; i++)
        nearest[gid * KEEP + i] = ids[i];
}
