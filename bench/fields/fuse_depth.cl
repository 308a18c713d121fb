// Fuses a depth frame into a truncated distance volume, each work-item walking one column of voxels.
typedef struct {
    float4 pose[3];
    float2 focal, principal;
    int2 size;
    float voxel, truncation;
} Camera;

__kernel void fuse_depth(__global const ushort *depth, __global const short2 *volume, __global short2 *fused,
                         __constant Camera *camera, const uint slices)
{
    uint3 v = (uint3)(get_global_id(0), get_global_id(1), 0);
    const float4 world = (float4)((convert_float3(v) + 0.5f) * camera->voxel, 1.0f);
    const float3 start = (float3)(dot(camera->pose[0], world), dot(camera->pose[1], world), dot(camera->pose[2], world));
    const float3 delta = (float3)(camera->pose[0].z, camera->pose[1].z, camera->pose[2].z) * camera->voxel;

    for (; v.z < slices; ++v.z) {
        const size_t at = v.x + get_global_size(0) * (v.y + get_global_size(1) * v.z);
        const short2 old = fused[at] = volume[at];
        const float3 pos = start + delta * (float)v.z;
        if (pos.z < 0.01f) continue;
        const int2 px = convert_int2_sat_rtn(pos.xy / pos.z * camera->focal + camera->principal + 0.5f);
        if (px.x < 0 || px.y < 0 || px.x >= camera->size.x || px.y >= camera->size.y) continue;
        const float gap = (depth[px.y * camera->size.x + px.x] * 0.001f - pos.z) * length(pos) / pos.z;
        if (gap > -camera->truncation) {
            const float sdf = fmin(1.0f, gap / camera->truncation) * 32766.0f;
            fused[at] = (short2)(convert_short_sat_rte((old.x * old.y + sdf) / (old.y + 1)), min(old.y + 1, 1000));
        }
    }
}
