# Bayesian tuning of an LSTM, on the tail of the training part only.
data: {type: nonlinear_ar, T: 10000}
models:
  lstm:
  tuned:
    type: lstm
    tune:
      trials: 20
      space: {hidden_units: {low: 4, high: 32, log: true}, chunk_size: [2, 5, 20], layers: [1, 2]}
