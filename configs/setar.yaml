# A threshold autoregression, where an LSTM beats any ARIMA.
data:
  {type: setar, phi_low: [0.5], phi_high: [0.5], intercept_low: 1, intercept_high: -1, T: 20000}
models:
  lstm:
  fast_arima:
