kernel void pipes(read_only pipe int2 in, write_only pipe float out) {
  int2 pair;
  if (read_pipe(in, &pair) != 0) return;
  float half_sum = (pair.x + pair.y) / 2.0f;
  write_pipe(out, &half_sum);
}
