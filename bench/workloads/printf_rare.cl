// A kernel that does real work, and reports one value in a thousand.
kernel void printf_rare(global const float* in, global float* out) {
  int i = get_global_id(0);
  float x = in[i];
  for (int turn = 0; turn < 32; turn++) x = 0.5f * x + 0.25f;
  out[i] = x + in[i];
  if (i % 1000 == 0) printf("item %d: %.3f\n", i, in[i]);
}
