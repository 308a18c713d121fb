// Broad-phase collision: each integer box is tested against all later ones, staged in tiles, and lists its first partners.
#define GROUP 64
#define MAX_PARTNERS 8

typedef struct { int centre[3]; int size[3]; } Box;

bool touches(const Box* a, __local const Box* b) {
  for (int axis = 0; axis < 3; axis++)
    if (abs(a->centre[axis] - b->centre[axis]) > (uint)(a->size[axis] + b->size[axis]) / 12) return false;
  return true;
}

__kernel void overlap_boxes(__global const Box* boxes, __global int* overlaps, __global int* partners, int count) {
  __local Box tile[GROUP];
  const int i = get_global_id(0), lid = get_local_id(0);
  const Box mine = boxes[min(i, count - 1)];
  int found = 0;

  for (int base = get_group_id(0) * GROUP; base < count; base += GROUP) {
    if (base + lid < count) tile[lid] = boxes[base + lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    int n = min(GROUP, count - base);
    for (int j = 0; j < n; j++) {
      if (base + j > i && touches(&mine, &tile[j])) {
        if (found < MAX_PARTNERS) partners[i * MAX_PARTNERS + found] = base + j;
        found++;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < count) overlaps[i] = found;
}
