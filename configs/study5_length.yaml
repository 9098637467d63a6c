# Study 5: how much data each model needs, on an ARMA(1,1).
replicates: 20
data: {type: arma, phi: [0.5], theta: [0.4]}
models:
  lstm:
  fast_arima:
sweep:
  data.T: [200, 500, 2000, 5000, 20000, 50000]
