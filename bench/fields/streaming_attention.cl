// Causal attention with a running softmax over a half-precision cache that several heads share.
#define D4 (HEAD_DIM / 4)

__kernel void streaming_attention(const global float4 * q, const global half * k, const global half * v, global float4 * o,
                                  const int n_q, const int n_kv, const int heads_per_kv, const float scale) {
    const int row = get_global_id(0), head = get_global_id(1);
    if (row >= n_q) return;
    const size_t cache = (size_t)(head / heads_per_kv) * n_kv * HEAD_DIM;
    const size_t mine = ((size_t)row * get_global_size(1) + head) * D4;

    float4 query[D4], acc[D4];
    #pragma unroll
    for (int i = 0; i < D4; ++i) {
        query[i] = q[mine + i] * scale;
        acc[i] = (float4)(0.0f);
    }
    float top = -INFINITY, norm = 0.0f;
    for (int t = 0; t <= n_kv - n_q + row; ++t) {
        float4 dots = (float4)(0.0f);
        #pragma unroll
        for (int i = 0; i < D4; ++i) dots = mad(query[i], vload_half4(i, k + cache + t * HEAD_DIM), dots);
        const float score = dots.s0 + dots.s1 + dots.s2 + dots.s3;
        const float new_top = fmax(top, score);
        const float keep = exp(top - new_top), p = exp(score - new_top);
        #pragma unroll
        for (int i = 0; i < D4; ++i) acc[i] = acc[i] * keep + p * vload_half4(i, v + cache + t * HEAD_DIM);
        norm = norm * keep + p;
        top = new_top;
    }
    for (int i = 0; i < D4; ++i) o[mine + i] = acc[i] / norm;
}
