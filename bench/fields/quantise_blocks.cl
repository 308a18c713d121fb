// Quantises blocks of 32 floats to 5 bits each, with a half-precision scale and the fifth bits gathered in a word.
typedef struct {
    ushort d;
    uchar  fifth[4];
    uchar  qs[16];
} block5;

kernel void quantise_blocks(global const float * restrict x, global block5 * restrict y) {
    const uint ib = get_global_id(0);
    x += ib * 32;
    y += ib;

    float amax = 0.0f, extreme = 0.0f;
    for (int j = 0; j < 32; j++) {
        if (amax < fabs(x[j])) {
            amax = fabs(x[j]);
            extreme = x[j];
        }
    }
    const float d = extreme * -0.0625f;
    const float id = d != 0.0f ? 1.0f / d : 0.0f;
    vstore_half(d, 0, (global half *) &y->d);

    uint fifth = 0;
    for (int j = 0; j < 16; j++) {
        const uchar lo = min(31, (int) round(x[j] * id) + 16);
        const uchar hi = min(31, (int) round(x[j + 16] * id) + 16);
        y->qs[j] = (lo & 15) | (hi << 4);
        fifth |= (uint)(lo >> 4) << j | (uint)(hi >> 4) << (j + 16);
    }
    vstore4(as_uchar4(fifth), 0, y->fifth);
}
