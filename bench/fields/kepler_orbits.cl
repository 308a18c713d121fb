// Solves Kepler's equation by Newton's method in double precision and turns each orbit into a position.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

struct orbit { double a, e, inclination, node, periapsis, anomaly; };

double2 turn(double2 v, double angle)
{
    double c, s = sincos(angle, &c);
    return (double2)(c * v.x - s * v.y, s * v.x + c * v.y);
}

__kernel void kepler_orbits(__global const struct orbit* elements, double epoch, __global double4* state)
{
    size_t i = get_global_id(0);
    struct orbit o = elements[i];
    double M = fmod(o.anomaly + epoch / (o.a * sqrt(o.a)), 2 * M_PI);
    double E = o.e > 0.8 ? M_PI : M, change;
    int tries = 0;
    do {
        change = (E - o.e * sin(E) - M) / (1 - o.e * cos(E));
        E -= change;
    } while (fabs(change) > 1e-12 && ++tries < 30);

    double4 r = 0;
    r.xy = turn(o.a * (double2)(cos(E) - o.e, sqrt(1 - o.e * o.e) * sin(E)), o.periapsis);
    r.yz = turn(r.yz, o.inclination);
    r.xy = turn(r.xy, o.node);
    r.w = length(r.xyz);
    state[i] = r;
}
