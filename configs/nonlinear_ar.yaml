# A smooth nonlinear autoregression: x[t] = 0.3 x[t-1] + 1.5 sin(1.5 x[t-1]) + noise.
data: {type: nonlinear_ar, phi: [0.3], amplitude: 1.5, frequency: 1.5, T: 20000}
models:
  lstm:
  fast_arima:
