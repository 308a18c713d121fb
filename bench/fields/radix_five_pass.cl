// One self-sorting radix-5 pass of a batch of Fourier transforms.
#define C1 0.30901699437f
#define C2 -0.80901699437f
#define S1 0.95105651630f
#define S2 0.58778525229f

__attribute__((always_inline)) float2 twiddle(float2 a, float angle)
{
	float2 w = (float2)(native_cos(angle), native_sin(angle));
	return a.xx * w + a.yy * (float2)(-w.y, w.x);
}

__attribute__((always_inline)) void butterfly5(float2 *a, float2 *b, float2 *c, float2 *d, float2 *e, float dir)
{
	float2 p = *b + *e, q = *c + *d;
	float2 r = (*b - *e).yx * (float2)(-dir, dir), s = (*c - *d).yx * (float2)(-dir, dir);
	float2 near = *a + C1 * p + C2 * q, far = *a + C2 * p + C1 * q;
	*a += p + q;
	*b = near + (S1 * r + S2 * s);
	*e = near - (S1 * r + S2 * s);
	*c = far + (S2 * r - S1 * s);
	*d = far - (S2 * r - S1 * s);
}

__kernel void radix_five_pass(__global const float2 * restrict in, __global float2 * restrict out, const uint span, const int dir)
{
	const uint me = get_global_id(0), fifth = get_global_size(0);
	const uint k = me % span, batch = get_global_id(1) * fifth * 5;
	const float angle = dir * 2.0f * M_PI_F * k / (5 * span);
	float2 R[5];
	R[0] = in[batch + me];
	for (uint t = 1; t < 5; t++)
		R[t] = twiddle(in[batch + me + t * fifth], t * angle);
	butterfly5(R, R + 1, R + 2, R + 3, R + 4, dir);
	out += batch + (me / span) * span * 5 + k;
	for (uint t = 0; t < 5; t++)
		out[t * span] = R[t];
}
