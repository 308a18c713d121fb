// Counts where each of some words occurs in a text, ignoring case.
kernel void find_words(global const char* text, constant char* words, constant int* lengths, global int* hits, int n, int count) {
  int at = get_global_id(0);
  for (int w = 0; w < count; w++) {
    int k = 0;
    while (k < lengths[w] && at + k < n && (text[at + k] | 32) == words[w * 12 + k]) k++;
    if (k == lengths[w]) atomic_add(hits + w, 1);
  }
}
