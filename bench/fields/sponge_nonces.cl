// Permutes a 25-word sponge state for each nonce, and keeps the least nonce whose digest is under a target.
__constant uchar rotation[24] = { 1, 3, 6, 10, 15, 21, 28, 36, 45, 55, 2, 14, 27, 41, 56, 8, 25, 43, 62, 18, 39, 61, 20, 44 };
__constant uchar lane_order[24] = { 10, 7, 11, 17, 18, 3, 5, 16, 8, 21, 24, 4, 15, 23, 19, 13, 12, 2, 20, 14, 22, 9, 6, 1 };
#define SWAP64(x) as_ulong(as_uchar8(x).s76543210)

void permute(ulong *s, __constant ulong *rc)
{
	for (int r = 0; r < 24; r++) {
		ulong c[5], carry;
#pragma unroll
		for (int x = 0; x < 5; x++)
			c[x] = s[x] ^ s[x + 5] ^ s[x + 10] ^ s[x + 15] ^ s[x + 20];
#pragma unroll
		for (int i = 0; i < 25; i++)
			s[i] ^= c[(i + 4) % 5] ^ rotate(c[(i + 1) % 5], 1UL);
		carry = s[1];
#pragma unroll
		for (int i = 0; i < 24; i++) {
			ulong displaced = s[lane_order[i]];
			s[lane_order[i]] = rotate(carry, (ulong)rotation[i]);
			carry = displaced;
		}
		for (int y = 0; y < 25; y += 5) {
			for (int x = 0; x < 5; x++)
				c[x] = s[y + x];
			for (int x = 0; x < 5; x++)
				s[y + x] = bitselect(c[x] ^ c[(x + 2) % 5], c[x], c[(x + 1) % 5]);
		}
		s[0] ^= rc[r];
	}
}

__kernel void sponge_nonces(__constant ulong *header, __constant ulong *round_constants, ulong target, __global ulong *digests,
                            volatile __global uint *best)
{
	const uint nonce = get_global_id(0);
	ulong state[25] = { 0 };
	for (int i = 0; i < 9; i++)
		state[i] = header[i];
	state[9] = upsample(1u, nonce);
	state[16] = 0x8000000000000000UL;
	permute(state, round_constants);
	digests[nonce - get_global_offset(0)] = state[0];
	if (SWAP64(state[0]) < target)
		atomic_min(best, nonce);
}
