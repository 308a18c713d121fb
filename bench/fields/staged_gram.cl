// The lower blocks of a matrix times its transpose, with panels fetched by asynchronous copies and read as float8.
__kernel void staged_gram(__global const float *A, __global float *G, uint depth, __local float *left, __local float *right, uint chunk)
{
    const size_t bi = get_group_id(1), bj = get_group_id(0), side = get_local_size(0);
    if (bj > bi)
        return;

    float8 acc = 0;
    for (uint k0 = 0; k0 < depth; k0 += chunk) {
        event_t got_left = 0, got_right = 0;
        for (size_t r = 0; r < side; r++) {
            got_left = async_work_group_copy(left + r * chunk, A + (bi * side + r) * depth + k0, chunk, got_left);
            got_right = async_work_group_copy(right + r * chunk, A + (bj * side + r) * depth + k0, chunk, got_right);
        }
        wait_group_events(1, &got_left);
        wait_group_events(1, &got_right);
        for (uint k = 0; k < chunk / 8; k++)
            acc += vload8(k, left + get_local_id(1) * chunk) * vload8(k, right + get_local_id(0) * chunk);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float4 four = acc.lo + acc.hi;
    float2 two = four.even + four.odd;
    G[get_global_id(1) * get_global_size(0) + get_global_id(0)] = two.x + two.y;
}
