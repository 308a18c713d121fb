// Magnetic resonance: each voxel sums a complex exponential over all samples.
kernel void sample_field(global const float* x, global const float* y, global const float* z, constant float4* samples,
                         global float2* field, int count, int voxels) {
  int v = get_group_id(0) * get_local_size(0) + get_local_id(0);
  if (v >= voxels) return;
  for (int k = 0; k < count; k++) {
    float phase = 6.2831853f * (samples[k].x * x[v] + samples[k].y * y[v] + samples[k].z * z[v]);
    field[v] += samples[k].w * (float2)(cos(phase), sin(phase));
  }
}
