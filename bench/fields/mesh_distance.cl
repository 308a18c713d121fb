// The distance from each point to the nearest triangle of an indexed mesh.
float edgeDistance2(float3 p, float3 a, float3 b) {
  float3 ab = b - a;
  float3 d = p - a - ab * clamp(dot(p - a, ab) / dot(ab, ab), 0.0f, 1.0f);
  return dot(d, d);
}

float triangleDistance2(float3 p, float3 a, float3 b, float3 c) {
  float3 n = cross(b - a, c - a);
  if (dot(cross(b - a, p - a), n) >= 0.0f && dot(cross(c - b, p - b), n) >= 0.0f && dot(cross(a - c, p - c), n) >= 0.0f) {
    float h = dot(p - a, n);
    return h * h / dot(n, n);
  }
  return fmin(edgeDistance2(p, a, b), fmin(edgeDistance2(p, b, c), edgeDistance2(p, c, a)));
}

__kernel void mesh_distance(__global const float4* points, __global const float3* vertices, __global const int* indices,
                            __global float* distances, int triangles) {
  const size_t id = get_global_id(0);
  const float3 p = points[id].xyz;
  float best = FLT_MAX;
  for (int t = 0; t < triangles; t++) {
    int3 v = vload3(t, indices);
    best = fmin(best, triangleDistance2(p, vertices[v.x], vertices[v.y], vertices[v.z]));
  }
  distances[id] = sqrt(best);
}
