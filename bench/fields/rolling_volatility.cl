// The annualised volatility and Sharpe ratio of each asset's daily returns over a trailing window.
#define TRADING_DAYS 252.0f

__kernel void rolling_volatility(__global const float* returns, __global float* volatility, __global float* sharpe,
                                 const int days, const int window, const float riskFree) {
  const int day = get_global_id(0);
  const int asset = get_global_id(1);
  if (day >= days) return;
  const int at = asset * days + day;

  if (day < window - 1) {
    volatility[at] = 0.0f;
    sharpe[at] = 0.0f;
    return;
  }

  float mean = 0.0f;
  for (int k = 0; k < window; k++) mean += returns[at - k];
  mean /= window;

  float squares = 0.0f;
  for (int k = 0; k < window; k++) {
    float d = returns[at - k] - mean;
    squares += d * d;
  }
  float sigma = sqrt(squares / (window - 1) * TRADING_DAYS);
  volatility[at] = sigma;
  sharpe[at] = (mean - riskFree) * TRADING_DAYS / sigma;
}
