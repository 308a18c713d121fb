// Forward substitution for a batch of lower triangular systems, with a group to eight right-hand sides.
#define ROWS 16
#define COLUMNS 8
#define MAX_ORDER 96

kernel void triangular_solve(global const float* lower, global const float* diagonal, global const float* b,
                             global float* x, int order, int sides) {
  local float panel[MAX_ORDER][COLUMNS + 1];
  int tx = get_local_id(0), ty = get_local_id(1);
  int column = get_global_id(0), batch = get_group_id(2);
  lower += batch * order * order;
  diagonal += batch * order;
  b += batch * order * sides;
  x += batch * order * sides;

  for (int i = ty; i < order; i += ROWS) panel[i][tx] = column < sides ? b[i * sides + column] : 0.0f;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int k = 0; k < order; k++) {
    float solved = panel[k][tx] / diagonal[k];
    if (ty == 0 && column < sides) x[k * sides + column] = solved;
    for (int i = k + 1 + ty; i < order; i += ROWS) panel[i][tx] -= lower[k * order + i] * solved;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
