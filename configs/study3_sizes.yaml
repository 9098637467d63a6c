# Study 3: chunk size, batch size and hidden units, on an AR(8).
replicates: 5
data: {type: ar, phi: [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3], T: 20000}
models:
  lstm:
sweep:
  models.lstm.chunk_size: [4, 8, 20, 40]
  models.lstm.hidden_units: [3, 10, 30]
  models.lstm.batch_size: [16, 64]
