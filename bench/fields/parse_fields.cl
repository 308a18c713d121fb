// Parses lines of comma-separated integers into columns, with a mask of the fields that were well formed.
inline bool isDigit(char c) { return c >= '0' && c <= '9'; }

__kernel void parse_fields(__global const char* text, __global const int* lineStart, __global const int* lineLength,
                           __global long* columns, __global uint* valid, int rows, int maxFields) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  int pos = lineStart[row];
  const int end = pos + lineLength[row];
  uint mask = 0;

  for (int field = 0; field < maxFields && pos < end; field++) {
    bool negative = text[pos] == '-', good = true;
    if (negative || text[pos] == '+') pos++;

    long value = 0;
    int digits = 0;
    while (pos < end && text[pos] != ',') {
      char c = text[pos++];
      if (isDigit(c) && digits < 18) {
        value = value * 10 + (c - '0');
        digits++;
      } else {
        good = false;
      }
    }
    pos++;
    columns[field * rows + row] = negative ? -value : value;
    if (good && digits > 0) mask |= 1u << field;
  }
  valid[row] = mask;
}
