// Quantum chemistry: the Coulomb potential on each pair of s-type Gaussians, from screened two-electron integrals.
#define GROUP 32

double boys_zero(double t) {
  if (t < 1e-8) return 1.0 - t / 3.0;
  double root = sqrt(t);
  return t > 36.0 ? 0.886226925452758 / root : 0.886226925452758 * erf(root) / root;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void repulsion_integrals(global const double4* centres, global const double* exponents, global const double* overlaps,
                         global const double* density, global double* coulomb, int pairs, double cutoff) {
  local double partial[GROUP];
  int bra = get_group_id(0), lid = get_local_id(0);
  double3 here = centres[bra].xyz;
  double p = exponents[bra], overlap = overlaps[bra];

  double sum = 0.0;
  for (int ket = lid; ket < pairs; ket += GROUP) {
    double factor = overlap * overlaps[ket] * density[ket];
    if (fabs(factor) < cutoff) continue;
    double q = exponents[ket];
    double3 d = here - centres[ket].xyz;
    sum += factor * boys_zero(p * q / (p + q) * dot(d, d)) / (p * q * sqrt(p + q));
  }

  partial[lid] = sum;
  for (int step = GROUP / 2; step > 0; step >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < step) partial[lid] += partial[lid + step];
  }
  if (lid == 0) coulomb[bra] = 34.98683665524972 * partial[0];
}
