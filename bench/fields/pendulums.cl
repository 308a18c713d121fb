// Double pendulums, integrated by the classic Runge-Kutta method.
float4 slope(float4 s) {
  float c, d = sincos(s.x - s.y, &c), mass = 2.0f - c * c;
  float p = -d * s.w * s.w - 19.6f * sin(s.x), q = d * s.z * s.z - 9.8f * sin(s.y);
  return (float4)(s.z, s.w, (p - c * q) / mass, (2.0f * q - c * p) / mass);
}
kernel void pendulums(global const float4* start, global float4* end, int steps, float h) {
  float4 s = start[get_global_id(0)];
  while (steps--) {
    float4 a = slope(s), b = slope(s + 0.5f * h * a), c = slope(s + 0.5f * h * b), d = slope(s + h * c);
    s += h / 6.0f * (a + 2.0f * (b + c) + d);
  }
  end[get_global_id(0)] = s;
}
