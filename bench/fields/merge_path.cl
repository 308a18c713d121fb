// Merges two sorted arrays: each work-item searches for its diagonal, then merges seven keys in turn.
#define VT 7

int partition(__global const int* a, int aCount, __global const int* b, int bCount, int diagonal) {
  int begin = max(0, diagonal - bCount), end = min(diagonal, aCount);
  while (begin < end) {
    int mid = (begin + end) >> 1;
    if (a[mid] <= b[diagonal - 1 - mid]) begin = mid + 1;
    else end = mid;
  }
  return begin;
}

__kernel void merge_path(__global const int* a, int aCount, __global const int* b, int bCount,
                         __global int* keys, __global int* source) {
  const int total = aCount + bCount;
  const int diagonal = get_global_id(0) * VT;
  if (diagonal >= total) return;
  int i = partition(a, aCount, b, bCount, diagonal);
  int j = diagonal - i;

  for (int k = diagonal; k < min(diagonal + VT, total); k++) {
    bool fromA = j >= bCount || (i < aCount && a[i] <= b[j]);
    source[k] = fromA ? i : aCount + j;
    keys[k] = fromA ? a[i++] : b[j++];
  }
}
