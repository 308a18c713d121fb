// The present value and average life of each mortgage under each scenario of rates, with prepayments.
kernel void mortgage_flows(global const double* balances, global const double* coupons, global const int* terms,
                           global const double* rates, global double* values, global double* lives, int loans,
                           int months) {
  int loan = get_global_id(0), scenario = get_global_id(1);
  if (loan >= loans) return;
  double balance = balances[loan], monthly = coupons[loan] / 12.0;
  int term = min(terms[loan], months);
  double payment = balance * monthly / (1.0 - pown(1.0 + monthly, -term));
  double discount = 1.0, value = 0.0, life = 0.0;

  for (int t = 0; t < term && balance > 0.01; t++) {
    double rate = rates[scenario * months + t];
    double incentive = coupons[loan] - rate;
    double prepaying = 0.003 + 0.03 / (1.0 + exp(-150.0 * (incentive - 0.01)));
    if (t < 30) prepaying *= (t + 1) / 30.0;

    double interest = balance * monthly;
    double principal = fmin(payment - interest, balance);
    principal += (balance - principal) * prepaying;
    discount /= 1.0 + rate / 12.0;
    value += (interest + principal) * discount;
    life += principal * (t + 1);
    balance -= principal;
    payment *= 1.0 - prepaying;
  }
  values[scenario * loans + loan] = value;
  lives[scenario * loans + loan] = life / (12.0 * balances[loan]);
}
