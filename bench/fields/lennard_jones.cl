// Pair forces from a neighbour list.
kernel void lennard_jones(global const float4* positions, global const int* neighbours, global float4* forces, int count, int n, float cutoff) {
  int i = get_global_id(0);
  float4 me = positions[i], force = 0.0f;
  for (int j = 0; j < count; j++) {
    float4 d = me - positions[neighbours[j * n + i]];
    float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.5f;
    if (r2 < cutoff) {
      float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
      force.xyz += d.xyz * (inverse * sixth * (1.5f * sixth - 2.0f));
    }
  }
  forces[i] = force;
}
