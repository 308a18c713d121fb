// A fully connected layer on 8-bit weights and inputs, four at a time.
kernel void quantised_dense(global const char4* inputs, global const char4* weights, global char* outputs, int depth, int units, float scale) {
  int unit = get_global_id(0), sample = get_global_id(1), sum = 0;
  if (unit >= units) return;
  for (int k = 0; k < depth; k++) {
    int4 product = convert_int4(inputs[sample * depth + k]) * convert_int4(weights[unit * depth + k]);
    sum += product.x + product.y + product.z + product.w;
  }
  outputs[sample * units + unit] = convert_char_sat_rte(max(sum, 0) * scale);
}
