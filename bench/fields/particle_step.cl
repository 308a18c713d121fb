// Moves particles that are stored as structs, and bounces them off the walls.
typedef struct { float x, y, z, vx, vy, vz, mass; int bounces; } Particle;

kernel void particle_step(global const float* in, global float* out, float dt, uint n) {
  uint i = get_global_id(0);
  if (i >= n) return;
  Particle p = ((global const Particle*)in)[i];
  p.vy -= 9.8f * dt;
  p.x += p.vx * dt, p.y += p.vy * dt, p.z += p.vz * dt;
  if (p.y < -0.9f) p.y = -1.8f - p.y, p.vy *= -0.8f;
  if (fabs(p.x) > 1.0f) p.vx = -p.vx;
  ((global Particle*)out)[i] = p;
}
