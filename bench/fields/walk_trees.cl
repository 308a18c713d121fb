// A forest of decision trees, each a complete binary tree in an array.
kernel void walk_trees(global const float* features, global const uchar* which, global const float* threshold, global float* score,
                       int width, int trees, int depth) {
  global const float* own = features + get_global_id(0) * width;
  int nodes = (2 << depth) - 1;
  float sum = 0.0f;
  for (int t = 0; t < trees; t++) {
    int node = 0;
    for (int level = 0; level < depth; level++)
      node = 2 * node + 1 + (own[which[t * nodes + node]] > threshold[t * nodes + node]);
    sum += threshold[t * nodes + node];
  }
  score[get_global_id(0)] = sum;
}
