# Study 7: the distance from the optimum, step by step.
replicates: 10
models:
  lstm:
  fast_arima:
evaluation: {horizon: 10}
sweep:
  data:
    - {type: arma, phi: [0.5], theta: [0.4]}
    - {type: setar}
    - {type: nonlinear_ar}
  data.T: [5000]
