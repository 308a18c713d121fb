// A market model of interest rates: each work-item evolves a private curve of forward rates and values a swaption.
#define MAX_RATES 40

void evolve(float* L, __global const float* z, __constant float* lambda, int N, int Nmat, float delta, int stride) {
  for (int n = 0; n < Nmat; n++) {
    float sqez = sqrt(delta) * z[n * stride];
    float v = 0.0f;
    for (int i = n + 1; i < N; i++) {
      float lam = lambda[i - n - 1];
      float con = delta * lam;
      v += con * L[i] / (1.0f + delta * L[i]);
      L[i] *= exp(con * v + lam * (sqez - 0.5f * con));
    }
  }
}

__kernel void forward_rates(__global const float* z, __constant float* L0, __constant float* lambda, __global float* value,
                            int N, int Nmat, float delta, float strike, int paths) {
  float L[MAX_RATES];
  for (int path = get_global_id(0); path < paths; path += get_global_size(0)) {
    for (int i = 0; i < N; i++) L[i] = L0[i];
    evolve(L, z + path, lambda, N, Nmat, delta, paths);

    float b = 1.0f, annuity = 0.0f;
    for (int n = Nmat; n < N; n++) {
      b /= 1.0f + delta * L[n];
      annuity += delta * b;
    }
    float v = 100.0f * fmax(1.0f - b - strike * annuity, 0.0f);
    for (int n = 0; n < Nmat; n++) v /= 1.0f + delta * L[n];
    value[path] = v;
  }
}
