// Runs a byte-swapping stream cipher's key schedule for each candidate key, with its state in local memory.
typedef uchar u8;
typedef uint u32;
typedef struct { u8 S[256]; } cipher_state;

static void swap_bytes (__local cipher_state *st, const u8 i, const u8 j)
{
  const u8 tmp = st->S[i];
  st->S[i] = st->S[j];
  st->S[j] = tmp;
}

__kernel void stream_key_search (__constant u8 *salt, const u32 salt_len, const u32 base, __global ulong *keystream)
{
  __local cipher_state states[32];
  __local cipher_state *st = &states[get_local_id (0)];
  const ulong gid = get_global_id (0);

  union { u32 words[8]; u8 bytes[32]; } key;
  key.words[0] = base + (u32) gid;
  for (u32 i = 0; i < salt_len; i++) key.bytes[4 + i] = salt[i];

  u8 j = 0;
  for (u32 i = 0; i < 256; i++) st->S[i] = i;
  for (u32 i = 0, n = 0; i < 256; i++)
  {
    j += st->S[i] + key.bytes[n];
    swap_bytes (st, i, j);
    if (++n == salt_len + 4) n = 0;
  }

  ulong out = 0;
  j = 0;
  for (u8 i = 1; i <= 8; i++)
  {
    j += st->S[i];
    swap_bytes (st, i, j);
    out = out << 8 | st->S[(u8) (st->S[i] + st->S[j])];
  }
  keystream[gid] = out;
}
