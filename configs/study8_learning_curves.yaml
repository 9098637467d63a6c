# Study 8: learning curves, with a new ARMA(2,1) drawn for each replicate.
replicates: 40
data: {type: arma, phi: {random: 2}, theta: {random: 1}}
models:
  lstm:
  fast_arima:
sweep:
  data.T: [200, 1000, 5000, 20000]
