// Dictionary compression: the longest earlier match, within a sliding window, at each position of the input.
#define MIN_MATCH 3
#define MAX_MATCH 18

typedef struct { ushort distance; uchar length; uchar literal; } Token;

__kernel void longest_match(__global const uchar* data, __global Token* tokens, int size, int window) {
  const int pos = get_global_id(0);
  if (pos >= size) return;
  const int limit = min(MAX_MATCH, size - pos);
  int bestLength = 0, bestDistance = 0;

  for (int candidate = pos - 1; candidate >= max(pos - window, 0); candidate--) {
    int length = 0;
    while (length < limit && data[candidate + length] == data[pos + length]) length++;
    if (length > bestLength) {
      bestLength = length;
      bestDistance = pos - candidate;
      if (length == limit) break;
    }
  }

  Token token = {0, 0, data[pos]};
  if (bestLength >= MIN_MATCH) {
    token.distance = bestDistance;
    token.length = bestLength;
  }
  tokens[pos] = token;
}
