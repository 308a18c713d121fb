// Rays walk a tree of bounding boxes with a stack of their own.
kernel void trace_boxes(global const float4* centres, global int* hits, int leaves, int w) {
  float3 inverse = 1.0f / normalize((float3)((get_global_id(0) - 0.5f * w + 0.3f) / w, (get_global_id(1) - 0.5f * w + 0.3f) / w, 1.0f));
  int stack[24], top = 0, found = 0;
  stack[top++] = 1;
  while (top > 0) {
    int node = stack[--top];
    float reach = 3.0f / (32 - clz(node));
    float3 centre = centres[node].xyz + (float3)(0.0f, 0.0f, 4.0f), a = (centre - reach) * inverse, b = (centre + reach) * inverse;
    float3 near = fmin(a, b), far = fmax(a, b);
    if (fmax(near.x, fmax(near.y, near.z)) > fmin(far.x, fmin(far.y, far.z))) continue;
    if (node >= leaves) found++;
    else stack[top++] = 2 * node, stack[top++] = 2 * node + 1;
  }
  hits[get_global_id(1) * w + get_global_id(0)] = found;
}
