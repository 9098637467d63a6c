# Study 2: how phi and theta change the difficulty of an ARMA(1,1).
replicates: 5
data: {type: arma, T: 20000}
models:
  lstm:
  fast_arima:
sweep:
  data.phi: [-0.9, -0.5, 0, 0.5, 0.9]
  data.theta: [-0.95, -0.4, 0, 0.4, 0.95]
