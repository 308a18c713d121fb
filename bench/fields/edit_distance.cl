// The edit distance of one word to each of many, with a private row of the table.
kernel void edit_distance(global const uchar* words, global const int* lengths, constant uchar* query, global int* out, int size) {
  int id = get_global_id(0), row[33];
  for (int j = 0; j <= size; j++) row[j] = j;
  for (int i = 0; i < lengths[id]; i++) {
    int diagonal = row[0];
    row[0] = i + 1;
    for (int j = 1; j <= size; j++) {
      int best = min(min(row[j], row[j - 1]) + 1, diagonal + (words[id * 32 + i] != query[j - 1]));
      diagonal = row[j];
      row[j] = best;
    }
  }
  out[id] = row[size];
}
