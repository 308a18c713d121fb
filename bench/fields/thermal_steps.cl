// Advances a chip's temperature several time steps in one launch, on local tiles that shrink by a ring each step.
#define BLOCK 16
#define BETWEEN(x, lo, hi) ((x) >= (lo) && (x) <= (hi))

__kernel void thermal_steps(global float *power, global float *temp_in, global float *temp_out, int cols, int rows, int steps,
                            float Cap, float Rx, float Ry, float Rz, float dt)
{
	local float now[BLOCK][BLOCK], heat[BLOCK][BLOCK];
	int tx = get_local_id(0), ty = get_local_id(1);
	int x = (BLOCK - 2 * steps) * get_group_id(0) - steps + tx;
	int y = (BLOCK - 2 * steps) * get_group_id(1) - steps + ty;
	bool valid = BETWEEN(x, 0, cols - 1) && BETWEEN(y, 0, rows - 1);
	if (valid) {
		now[ty][tx] = temp_in[y * cols + x];
		heat[ty][tx] = power[y * cols + x];
	}
	barrier(CLK_LOCAL_MEM_FENCE);

	int W = x > 0 ? tx - 1 : tx, E = x < cols - 1 ? tx + 1 : tx;
	int N = y > 0 ? ty - 1 : ty, S = y < rows - 1 ? ty + 1 : ty;
	bool updated = false;
	float next = 0;
	for (int i = 0; i < steps; i++) {
		updated = valid && BETWEEN(tx, i + 1, BLOCK - i - 2) && BETWEEN(ty, i + 1, BLOCK - i - 2);
		if (updated)
			next = now[ty][tx] + dt / Cap * (heat[ty][tx] + (now[S][tx] + now[N][tx] - 2.0 * now[ty][tx]) / Ry +
				(now[ty][E] + now[ty][W] - 2.0 * now[ty][tx]) / Rx + (300.0 - now[ty][tx]) / Rz);
		barrier(CLK_LOCAL_MEM_FENCE);
		if (i == steps - 1)
			break;
		if (updated)
			now[ty][tx] = next;
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	if (updated)
		temp_out[y * cols + x] = next;
}
