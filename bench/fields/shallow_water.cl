// A step of the shallow-water equations with Rusanov fluxes, in a basin with reflecting walls.
#define GRAVITY 9.81f

// A state is the depth, the momentum across the face, and the momentum along it.
float3 physicalFlux(float3 q) {
  float u = q.y / q.x;
  return (float3)(q.y, q.y * u + 0.5f * GRAVITY * q.x * q.x, q.z * u);
}

float3 faceFlux(float3 l, float3 r) {
  float speed = fmax(fabs(l.y / l.x) + sqrt(GRAVITY * l.x), fabs(r.y / r.x) + sqrt(GRAVITY * r.x));
  return 0.5f * (physicalFlux(l) + physicalFlux(r) - speed * (r - l));
}

#define STATE(k) ((float3)(h[k], hu[k], hv[k]))

__kernel void shallow_water(__global const float* h, __global const float* hu, __global const float* hv,
                            __global float* hNew, __global float* huNew, __global float* hvNew, int nx, int ny, float dtdx) {
  const int i = get_global_id(0), j = get_global_id(1);
  if (i >= nx || j >= ny) return;
  const int k = j * nx + i;

  float3 q = STATE(k);
  float3 west = i > 0 ? STATE(k - 1) : (float3)(q.x, -q.y, q.z);
  float3 east = i < nx - 1 ? STATE(k + 1) : (float3)(q.x, -q.y, q.z);
  float3 south = j > 0 ? STATE(k - nx) : (float3)(q.x, q.y, -q.z);
  float3 north = j < ny - 1 ? STATE(k + nx) : (float3)(q.x, q.y, -q.z);

  float3 fx = faceFlux(q, east) - faceFlux(west, q);
  float3 fy = faceFlux(q.xzy, north.xzy) - faceFlux(south.xzy, q.xzy);
  q -= dtdx * (fx + fy.xzy);
  hNew[k] = q.x;
  huNew[k] = q.y;
  hvNew[k] = q.z;
}
