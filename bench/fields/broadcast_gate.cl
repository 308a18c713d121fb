// Multiplies the GELU of a permuted 4-D tensor by a second tensor that repeats along any axis, using byte strides.
kernel void broadcast_gate(global const float * a, ulong offset_a, global const float * b, global float * dst,
                           int4 ne, ulong4 nb_a, int4 ne_b, ulong4 nb_b) {
    global const char * src0 = (global const char *) a + offset_a;
    global const char * src1 = (global const char *) b;

    long i3 = get_group_id(2);
    long i2 = get_group_id(1);
    long i1 = get_group_id(0);

    src0 += i3*nb_a.s3 + i2*nb_a.s2 + i1*nb_a.s1;
    src1 += (i3 % ne_b.s3)*nb_b.s3 + (i2 % ne_b.s2)*nb_b.s2 + (i1 % ne_b.s1)*nb_b.s1;
    dst  += ((i3*ne.s2 + i2)*ne.s1 + i1)*ne.s0;

    for (int i0 = get_local_id(0); i0 < ne.s0; i0 += get_local_size(0)) {
        const float x = *(global const float *)(src0 + i0*nb_a.s0);
        const float g = *(global const float *)(src1 + (i0 % ne_b.s0)*nb_b.s0);
        dst[i0] = g*0.5f*x*(1.0f + tanh(0.7978845608f*x*(1.0f + 0.044715f*x*x)));
    }
}
