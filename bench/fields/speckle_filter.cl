// The diffusion coefficient of an ultrasound filter, with neighbours' indices read from tables.
kernel void speckle_filter(global const float* image, global const int* before, global const int* after, global float* slopes,
                           global float* coefficient, int rows, int columns, long count, float noise) {
  int i = get_global_id(0), row = i % rows, column = i / rows;
  if (i >= count) return;
  float centre = image[i];
  float n = image[max(before[row], 0) + rows * column] - centre, s = image[min(after[row], rows - 1) + rows * column] - centre;
  float w = image[row + rows * max(before[column], 0)] - centre, e = image[row + rows * min(after[column], columns - 1)] - centre;
  float gradient = (n * n + s * s + w * w + e * e) / (centre * centre), laplacian = (n + s + w + e) / centre;
  float spread = 1 + 0.25 * laplacian, q = (0.5 * gradient - (1.0 / 16.0) * laplacian * laplacian) / (spread * spread);
  float c = 1.0 / (1.0 + (q - noise) / (noise * (1 + noise)));
  if (c < 0) c = 0;
  else if (c > 1) c = 1;
  slopes[i] = n, slopes[count + i] = s, slopes[2 * count + i] = w, slopes[3 * count + i] = e;
  coefficient[i] = c;
}
