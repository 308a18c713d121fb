// Micromagnetics: a Landau-Lifshitz-Gilbert step of a thin film, with exchange, anisotropy and an applied field.
kernel void precess_spins(global const float4* spins, global const uchar* region, constant float* anisotropy,
                          global float4* next, float exchange, float applied, float damping, float dt) {
  int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  int nx = get_global_size(0), ny = get_global_size(1), nz = get_global_size(2);
  int cell = (z * ny + y) * nx + x;
  if (region[cell] == 0) {
    next[cell] = (float4)(0.0f);
    return;
  }

  float3 m = spins[cell].xyz;
  float3 laplacian = (float3)(0.0f);
  if (x > 0) laplacian += spins[cell - 1].xyz - m;
  if (x < nx - 1) laplacian += spins[cell + 1].xyz - m;
  if (y > 0) laplacian += spins[cell - nx].xyz - m;
  if (y < ny - 1) laplacian += spins[cell + nx].xyz - m;
  if (z > 0) laplacian += spins[cell - nx * ny].xyz - m;
  if (z < nz - 1) laplacian += spins[cell + nx * ny].xyz - m;

  float3 field = exchange * laplacian + (float3)(applied, 0.0f, anisotropy[region[cell]] * m.z);
  float3 torque = cross(m, field);
  float3 rate = -(torque + damping * cross(m, torque)) / (1.0f + damping * damping);
  next[cell] = (float4)(normalize(m + dt * rate), -dot(m, field));
}
