// Smoothed-particle fluid: each particle's density and pressure, from the particles in the 27 cells around it.
typedef struct {
  int4 grid;
  float h, poly6, stiffness, restDensity;
} Params;

int cellIndex(int4 p, int4 grid) { return mad24(mad24(p.z, grid.y, p.y), grid.x, p.x); }

// Positions are relative to their cell, with the mass in w. Each cell has eight slots.
__kernel void smooth_density(__global const float4* position, __global const uint* cellStart, __global const uint* cellCount,
                             __global float2* densityPressure, const Params params, const uint n) {
  const uint i = get_global_id(0);
  if (i >= n) return;
  const int home = i / 8;
  const int4 cell = (int4)(home % params.grid.x, home / params.grid.x % params.grid.y, home / (params.grid.x * params.grid.y), 0);
  const float3 p = position[i].xyz;
  const float h2 = params.h * params.h;
  float density = 0.0f;

  for (int z = -1; z <= 1; z++)
    for (int y = -1; y <= 1; y++)
      for (int x = -1; x <= 1; x++) {
        int4 other = cell + (int4)(x, y, z, 0);
        if (any(other.xyz < 0) || any(other.xyz >= params.grid.xyz)) continue;
        int hash = cellIndex(other, params.grid);
        uint start = cellStart[hash], end = start + cellCount[hash];
        for (uint j = start; j < end; j++) {
          float4 q = position[j];
          float3 r = q.xyz + (float3)(x, y, z) - p;
          float r2 = dot(r, r);
          if (r2 < h2) {
            float d = h2 - r2;
            density += q.w * params.poly6 * d * d * d;
          }
        }
      }
  densityPressure[i] = (float2)(density, params.stiffness * (pown(density / params.restDensity, 7) - 1.0f));
}
