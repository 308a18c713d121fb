// Interpolates the gradient of a periodic potential grid at each atom with fourth-order B-splines.
#define ORDER 4

__kernel void spline_gather(__global const float4* restrict atoms, __global const float* restrict grid, int4 dims, __global float4* restrict field) {
    const int atom = get_global_id(0);
    const float4 pos = atoms[atom];
    const float3 t = pos.xyz*convert_float3(dims.xyz);
    const int3 cell = convert_int3(t);
    const float3 dr = t-convert_float3(cell);

    float3 w[ORDER], dw[ORDER];
    w[0] = 1.0f-dr;
    w[1] = dr;
    w[ORDER-1] = 0.0f;
    for (int k = 3; k <= ORDER; k++) {
        if (k == ORDER) {
            dw[0] = -w[0];
            for (int j = 1; j < ORDER; j++)
                dw[j] = w[j-1]-w[j];
        }
        const float div = 1.0f/(k-1);
        w[k-1] = div*dr*w[k-2];
        for (int j = 1; j < k-1; j++)
            w[k-j-1] = div*((dr+(float) j)*w[k-j-2]+((float) (k-j)-dr)*w[k-j-1]);
        w[0] *= div*(1.0f-dr);
    }
    float4 sum = 0.0f;
    for (int ix = 0; ix < ORDER; ix++) {
        int x = (cell.x+ix) % dims.x;
        for (int iy = 0; iy < ORDER; iy++) {
            int y = (cell.y+iy) % dims.y;
            for (int iz = 0; iz < ORDER; iz++) {
                int z = cell.z+iz;
                z -= (z >= dims.z ? dims.z : 0);
                float v = grid[(x*dims.y+y)*dims.z+z];
                sum.x += dw[ix].x*w[iy].y*w[iz].z*v;
                sum.y += w[ix].x*dw[iy].y*w[iz].z*v;
                sum.z += w[ix].x*w[iy].y*dw[iz].z*v;
                sum.w += w[ix].x*w[iy].y*w[iz].z*v;
            }
        }
    }
    field[atom] = sum*pos.w;
}
