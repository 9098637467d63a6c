# Study 6: an LSTM that learns from one short series, one that has learnt the family, and the floor.
seed: 2027
replicates: 1000
data: {type: arma, phi: {random: 2}, theta: {random: 1}}
models:
  fitted_oracle:
  pretrained: {type: lstm, pretrain: true}
  posterior: {type: fast_arima, estimate: posterior}
  simnet:
  fast_arima:
  lstm:
evaluation: {test: 1}
sweep:
  data.T: [31, 51, 101, 201]
