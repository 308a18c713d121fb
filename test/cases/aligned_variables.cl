// Each address passes through memory, so that the compiler cannot take its alignment for granted.
global char first[3];
global int shared[5] __attribute__((aligned(2048)));
kernel void aligned_variables(global int* out, volatile global ulong* addresses) {
  local char padding[3];
  local int group[4] __attribute__((aligned(1024)));
  int before[3], own[5] __attribute__((aligned(512)));
  volatile global ulong* address = addresses + get_global_id(0);
  *address = (ulong)first + (ulong)padding + (ulong)before;
  *address = (ulong)own;
  barrier(CLK_LOCAL_MEM_FENCE);
  int misaligned = *address % 512;
  *address = (ulong)group;
  misaligned += *address % 1024;
  *address = (ulong)shared;
  out[get_global_id(0)] = 1 + misaligned + *address % 2048;
}
