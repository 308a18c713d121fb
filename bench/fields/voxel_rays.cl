// Steps rays cell by cell through a voxel grid until each meets a solid cell or leaves.
#define N 64

__kernel void voxel_rays(__global const uchar *voxels, float4 eye, uint2 size, __global int *hits)
{
    const uint2 pix = (uint2)(get_global_id(0), get_global_id(1));
    if (pix.x >= size.x || pix.y >= size.y) return;

    const float3 dir = normalize((float3)((convert_float2(pix) + 0.37f) / convert_float2(size) - 0.5f, 0.8f));
    const float3 delta = fabs(1.0f / dir);
    const int3 stride = convert_int3(sign(dir));
    int3 cell = convert_int3(floor(eye.xyz));
    float3 side = (step(0.0f, dir) - (eye.xyz - floor(eye.xyz))) / dir;
    int result = -1;

    while (true) {
        int3 crossed = side <= fmin(side.yzx, side.zxy);
        side += select((float3)(0.0f), delta, crossed);
        cell += stride & crossed;
        if (any(cell < 0) || any(cell >= N)) break;
        int index = cell.x + N * (cell.y + N * cell.z);
        if (voxels[index] == 0 && cell.z > 8) {
            result = index << 2 | (crossed.x ? 0 : crossed.y ? 1 : 2);
            break;
        }
    }
    hits[pix.y * size.x + pix.x] = result;
}
