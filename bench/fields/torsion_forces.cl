// Forces and energy of periodic torsions between four atoms, in a grid-stride loop.
typedef float real;
typedef float3 real3;
typedef float4 real4;

__kernel void torsion_forces(int numTorsions, __global const real4* restrict posq, __global const uint4* restrict atoms,
        __global const float4* restrict params, __global real3* restrict forces, __global real* restrict energy) {
    real total = 0;
    for (unsigned int index = get_global_id(0); index < numTorsions; index += get_global_size(0)) {
        uint4 a = atoms[index] * 4 + (uint4) (0, 1, 2, 3);
        real3 b1 = posq[a.y].xyz-posq[a.x].xyz;
        real3 b2 = posq[a.z].xyz-posq[a.y].xyz;
        real3 b3 = posq[a.w].xyz-posq[a.z].xyz;
        real3 n1 = cross(b1, b2), n2 = cross(b2, b3);
        real axis = length(b2);
        real phi = atan2(axis*dot(b1, n2), dot(n1, n2));

        float4 p = params[index];
        real periodicity = ceil(p.z);
        real delta = periodicity*phi-p.y;
        total += p.x*(1.0f+cos(delta));
        real slope = -p.x*periodicity*sin(delta);

        real3 f1 = n1*(slope*axis/max(dot(n1, n1), 0.05f));
        real3 f4 = n2*(-slope*axis/max(dot(n2, n2), 0.05f));
        real3 shift = (dot(b3, b2)*f4-dot(b1, b2)*f1)/(axis*axis);
        forces[index] = f1;
        forces[index+numTorsions] = shift-f1;
        forces[index+2*numTorsions] = -shift-f4;
        forces[index+3*numTorsions] = f4;
    }
    energy[get_global_id(0)] = total;
}
