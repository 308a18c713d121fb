// Passes the square of each number from one pipe to another.
kernel void pipe_square(read_only pipe int in, write_only pipe int out) {
  int x;
  if (read_pipe(in, &x) != 0) return;
  x *= x;
  write_pipe(out, &x);
}
