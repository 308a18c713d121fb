// Cloud microphysics: condenses or evaporates each cell's water towards saturation, and turns thick cloud to rain.
#define LATENT_OVER_CP 2488.0f

kernel void condense_vapour(global const float* temperature, global const float* pressure, global const float* vapour,
                            global const float* cloud, global float* warming, global float* new_vapour,
                            global float* new_cloud, global float* rain, float dt) {
  size_t i = get_global_id(0);
  float t = temperature[i], qv = vapour[i], qc = cloud[i];

  float partial = 611.2f * exp(17.67f * (t - 273.15f) / (t - 29.65f));
  float saturated = 0.622f * partial / (pressure[i] - 0.378f * partial);
  float slope = saturated * 4302.6f / ((t - 29.65f) * (t - 29.65f));
  float condensed = fmax((qv - saturated) / (1.0f + LATENT_OVER_CP * slope), -qc);
  qc += condensed;

  float fallen = 0.0f;
  if (qc > 5e-4f) fallen = fmin(qc, dt * 1e-3f * (qc - 5e-4f));

  warming[i] = LATENT_OVER_CP * condensed;
  new_vapour[i] = qv - condensed;
  new_cloud[i] = qc - fallen;
  rain[i] = fallen;
}
