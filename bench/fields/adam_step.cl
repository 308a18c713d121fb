// One update of a network's weights with running moments of their gradients.
kernel void adam_step(global const float* weights, global const float* gradients, global const float2* moments, global float* updated,
                      global float2* next, float rate, int step, uint n) {
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) {
    float g = clamp(gradients[i], -0.5f, 0.5f);
    float2 m = (float2)(0.9f, 0.999f) * moments[i] + (float2)(0.1f * g, 0.001f * g * g);
    updated[i] = weights[i] - rate * (m.x / (1.0f - pown(0.9f, step))) / (sqrt(m.y / (1.0f - pown(0.999f, step))) + 1e-8f);
    next[i] = m;
  }
}
