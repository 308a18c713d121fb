// Collision and streaming of a nine-speed lattice Boltzmann fluid, stored as an array of structs.
kernel void lattice_gas(global const float* in, global float* out, global const uchar* wall, int w, int h, float omega) {
  const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1}, back[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  int x = get_global_id(0), y = get_global_id(1);
  float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
  for (int i = 0; i < 9; i++) {
    f[i] = in[(((y - ey[i] + h) % h) * w + (x - ex[i] + w) % w) * 9 + i];
    density += f[i];
    ux += ex[i] * f[i];
    uy += ey[i] * f[i];
  }
  ux /= density;
  uy /= density;
  for (int i = 0; i < 9; i++) {
    float along = 3.0f * (ex[i] * ux + ey[i] * uy), weight = i == 0 ? 4.0f / 9 : i < 5 ? 1.0f / 9 : 1.0f / 36;
    float settled = weight * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
    out[(y * w + x) * 9 + i] = wall[y * w + x] == 0 ? f[back[i]] : f[i] + omega * (settled - f[i]);
  }
}
