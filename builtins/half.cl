// The half functions that would be wrong if computed in float and rounded, as all the others are.
#include "common.h"

BUILTIN half fma(half x, half y, half z) { return convert_half((double)x * y + z); }

BUILTIN half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }

BUILTIN half fract(half x, half* whole) {
  float floored;
  half part = fract((float)x, &floored);
  *whole = floored;
  return part == 1 ? 0x1.ffcp-1h : part;
}

BUILTIN half nextafter(half x, half toward) {
  if (x != x || toward != toward) return x + toward;
  if (x == toward) return toward;
  if (x == 0) return toward > 0 ? 0x1p-24h : -0x1p-24h;
  return as_half((short)(as_short(x) + ((x < toward) == (x > 0) ? 1 : -1)));
}
