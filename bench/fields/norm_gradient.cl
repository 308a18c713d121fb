// The backward pass of batch normalisation, with one group to a channel.
#define BLOCK 256

__kernel void norm_gradient(__global const float* x, __global const float* dy, __global const float* mean,
                            __global const float* variance, __global const float* gamma, __global float* dx,
                            __global float* dgamma, __global float* dbeta, int batch, int channels, int spatial) {
  __local float2 partial[BLOCK];
  const int c = get_group_id(0), lid = get_local_id(0);
  const int count = batch * spatial;
  const float mu = mean[c], invStd = rsqrt(variance[c] + 1e-5f);

  float2 sum = 0.0f;
  for (int b = 0; b < batch; b++)
    for (int s = lid; s < spatial; s += BLOCK) {
      int index = (b * channels + c) * spatial + s;
      sum.x += dy[index];
      sum.y += dy[index] * (x[index] - mu) * invStd;
    }
  partial[lid] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = BLOCK / 2; step > 0; step >>= 1) {
    if (lid < step) partial[lid] += partial[lid + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  sum = partial[0];
  if (lid == 0) {
    dbeta[c] = sum.x;
    dgamma[c] = sum.y;
  }

  for (int i = lid; i < count; i += BLOCK) {
    int index = (i / spatial * channels + c) * spatial + i % spatial;
    float xhat = (x[index] - mu) * invStd;
    dx[index] = gamma[c] * invStd * (dy[index] - (sum.x + xhat * sum.y) / count);
  }
}
