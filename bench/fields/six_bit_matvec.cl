// Multiplies a vector by a matrix of 6-bit weights stored in blocks of split nibbles and bit pairs, a row a group.
#define QK 128
typedef uchar uint8_t;
typedef char int8_t;

struct block_q6 {
    uint8_t low[QK / 2];
    uint8_t high[QK / 4];
    uint8_t scales[QK / 16];
};

__kernel void six_bit_matvec(__global const struct block_q6 * blocks, __global const half * super_scale, __global const float * y,
                             __global float * dst, const int ncols, __local float * tmp) {
    const int row = get_group_id(0);
    const int tid = get_local_id(0);
    const int per_row = ncols / QK;
    const int lane = tid % 8, first = tid / 8;

    tmp[tid] = 0;
    for (int i = first; i < per_row; i += get_local_size(0) / 8) {
        __global const struct block_q6 * b = blocks + row * per_row + i;
        __global const int8_t * s = (__global const int8_t *) b->scales + lane / 4;
        __global const float * v = y + i * QK;
        float sum = 0;
        for (int l = 4 * lane; l < 4 * lane + 4; ++l) {
            const uint8_t h = b->high[l];
            sum += v[l +  0] * s[0] * ((int8_t)((b->low[l]      & 0xF) | ((h & 0x03) << 4)) - 32)
                 + v[l + 32] * s[2] * ((int8_t)((b->low[l + 32] & 0xF) | ((h & 0x0c) << 2)) - 32)
                 + v[l + 64] * s[4] * ((int8_t)((b->low[l]      >>  4) |  (h & 0x30)      ) - 32)
                 + v[l + 96] * s[6] * ((int8_t)((b->low[l + 32] >>  4) | ((h & 0xc0) >> 2)) - 32);
        }
        tmp[tid] += vload_half(row * per_row + i, super_scale) * sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_size(0) / 2; s > 0; s >>= 1) {
        if (tid < s) tmp[tid] += tmp[tid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0) dst[row] = tmp[0];
}
