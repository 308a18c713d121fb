// A Verlet step of a grid of masses, each tied to its eight neighbours.
kernel void cloth_springs(global const float4* now, global const float4* before, global float4* next, int2 size, float rest, float dt) {
  int x = get_global_id(0), y = get_global_id(1), at = y * size.x + x;
  float3 p = now[at].xyz, force = (float3)(0.0f, -9.8f, 0.0f);
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      if ((dx == 0 && dy == 0) || x + dx < 0 || y + dy < 0 || x + dx >= size.x || y + dy >= size.y) continue;
      float3 d = now[at + dy * size.x + dx].xyz - p;
      force += 40.0f * (length(d) - rest * (dx && dy ? M_SQRT2_F : 1.0f)) * normalize(d);
    }
  next[at] = (float4)(2.0f * p - before[at].xyz + force * dt * dt, 1.0f);
}
