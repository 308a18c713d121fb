// Finite volumes on an unstructured mesh: the flux through each cell's four faces.
typedef struct { float density, energy; float3 momentum; } State;
State load(global const float* v, int i, int n) {
  State s = {v[i], v[i + 4 * n], (float3)(v[i + n], v[i + 2 * n], v[i + 3 * n])};
  return s;
}
float pressure(State s) { return 0.4f * fabs(s.energy - 0.5f * dot(s.momentum, s.momentum) / s.density); }
kernel void face_fluxes(global const float* v, global const int* offsets, global const float* normals, global float* flux, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  State own = load(v, i, n);
  float p = pressure(own), mass = 0.0f, speed = length(own.momentum) / own.density + sqrt(1.4f * p / own.density);
  float3 push = 0.0f;
  for (int face = 0; face < 4; face++) {
    int other = i + offsets[i + face * n];
    float3 normal = (float3)(normals[i + face * n], normals[i + (face + 4) * n], normals[i + (face + 8) * n]);
    if (other < 0 || other >= n || other == i) push += normal * p;
    else {
      State next = load(v, other, n);
      float q = pressure(next), damping = -0.1f * length(normal) * (speed + sqrt(1.4f * q / next.density));
      mass += damping * (own.density - next.density) + 0.5f * dot(normal, own.momentum + next.momentum);
      push += damping * (own.momentum - next.momentum) + 0.5f * normal * (p + q);
    }
  }
  flux[i] = mass, flux[i + n] = push.x, flux[i + 2 * n] = push.y, flux[i + 3 * n] = push.z;
}
