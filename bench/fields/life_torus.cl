// One step of Conway's game on a board whose edges wrap around.
kernel void life_torus(global const int* in, global int* out, uint w, uint h) {
  uint x = get_global_id(0), y = get_global_id(1);
  int around = 0;
  for (uint dy = h - 1; dy <= h + 1; dy++)
    for (uint dx = w - 1; dx <= w + 1; dx++) around += in[(y + dy) % h * w + (x + dx) % w];
  int alive = in[y * w + x];
  out[y * w + x] = around == 3 || (alive && around == 4);
}
