# A sweep: phi by hidden units by chunk size, the LSTM against fast_arima.
replicates: 5
data: {type: ar, T: 20000}
models:
  lstm:
  fast_arima:
sweep:
  data.phi: [[0.2], [0.5], [0.9], [0.99]]
  models.lstm.hidden_units: [5, 10, 40]
  models.lstm.chunk_size: [5, 10, 20]
