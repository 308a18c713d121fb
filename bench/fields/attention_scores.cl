// Scaled dot products of queries and keys for each head, with a causal mask.
kernel void attention_scores(global const float* q, global const float* k, global float* scores, int length, int depth, float scale) {
  int key = get_global_id(0), query = get_global_id(1), head = get_global_id(2);
  float sum = -INFINITY;
  if (key <= query) {
    sum = 0.0f;
    for (int d = 0; d < depth; d += 4) sum += dot(vload4(0, q + (head * length + query) * depth + d), vload4(0, k + (head * length + key) * depth + d));
  }
  scores[(head * length + query) * length + key] = sum * scale;
}
