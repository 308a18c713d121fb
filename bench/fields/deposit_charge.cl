// Particles push through a field, and deposit their charge on a grid with atomic additions of floats.
void add_float(volatile global float* to, float amount) {
  union { uint bits; float value; } old, sum;
  do {
    old.value = *to;
    sum.value = old.value + amount;
  } while (atomic_cmpxchg((volatile global uint*)to, old.bits, sum.bits) != old.bits);
}
kernel void deposit_charge(global const float2* particles, global float* grid, int side, int steps) {
  float2 p = particles[get_global_id(0)];
  float charge = 0.0f;
  for (int s = 0; s < steps; s++) charge += exp(-0.1f * s * p.x) * sin(p.y * s);
  int2 cell = convert_int2(p * side);
  add_float(grid + cell.y * side + cell.x, charge);
}
