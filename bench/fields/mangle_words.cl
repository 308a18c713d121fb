// Applies short lists of editing rules to each word of a dictionary and hashes the results.
#define MAX_LEN 32
enum { OP_END, OP_TOGGLE, OP_APPEND, OP_REVERSE, OP_DOUBLE, OP_DELETE, OP_LEET };

int apply_rule(const uchar op, const uchar arg, char *buf, const int len)
{
  switch (op)
  {
    case OP_TOGGLE:
      if (arg < len && (buf[arg] | 0x20) >= 'a' && (buf[arg] | 0x20) <= 'z') buf[arg] ^= 0x20;
      break;
    case OP_APPEND:
      if (len == MAX_LEN) break;
      buf[len] = '0' + arg;
      return len + 1;
    case OP_REVERSE:
      for (char *l = buf, *r = buf + len; r - l > 1; l++) { char t = *l; *l = *--r; *r = t; }
      break;
    case OP_DOUBLE:
      if (2 * len > MAX_LEN) break;
      for (int i = 0; i < len; i++) buf[len + i] = buf[i];
      return 2 * len;
    case OP_DELETE:
      if (arg >= len) break;
      for (int i = arg; i < len - 1; i++) buf[i] = buf[i + 1];
      return len - 1;
    case OP_LEET:
      for (int i = 0; i < len; i++) if (buf[i] == "aeiostl"[arg]) buf[i] = "4310571"[arg];
      break;
  }
  return len;
}

__kernel void mangle_words(__global const char *words, __global const uchar *lengths, __constant uchar2 *rules, __global ulong *hashes)
{
  const uint w = get_global_id(0), r = get_global_id(1);
  char buf[MAX_LEN];
  int len = lengths[w];
  for (int i = 0; i < len; i++) buf[i] = words[w * 16 + i];
  for (int i = 0; i < 4 && rules[r * 4 + i].x != OP_END; i++) len = apply_rule(rules[r * 4 + i].x, rules[r * 4 + i].y, buf, len);

  ulong h = 0xcbf29ce484222325UL;
  for (int i = 0; i < len; i++) h = (h ^ (uchar) buf[i]) * 0x100000001b3UL;
  hashes[r * get_global_size(0) + w] = h;
}
