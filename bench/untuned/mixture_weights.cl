// The expectation step for a mixture of Gaussians with diagonal covariances: each component's share of each point.
#define MAX_COMPONENTS 16

kernel void mixture_weights(global const float* points, constant float* means, constant float* precisions,
                            constant float* log_priors, global float* shares, global float* likelihoods, int count,
                            int dimensions, int components) {
  int i = get_global_id(0);
  if (i >= count) return;
  float score[MAX_COMPONENTS];
  float best = -INFINITY;
  for (int k = 0; k < components; k++) {
    float sum = 0.0f;
    for (int d = 0; d < dimensions; d++) {
      float away = points[i * dimensions + d] - means[k * dimensions + d];
      sum = mad(away * away, precisions[k * dimensions + d], sum);
    }
    score[k] = log_priors[k] - 0.5f * sum;
    best = fmax(best, score[k]);
  }

  float total = 0.0f;
  for (int k = 0; k < components; k++) {
    score[k] = exp(score[k] - best);
    total += score[k];
  }
  for (int k = 0; k < components; k++) shares[k * count + i] = score[k] / total;
  likelihoods[i] = best + log(total);
}
