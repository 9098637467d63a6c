# How close do an LSTM and pmdarima come to the optimal forecast of an AR(1)?
data: {type: ar, phi: [0.5], T: 20000}
models:
  lstm: {chunk_size: 20, hidden_units: 10}
  auto_arima: {d: 0, max_p: 3, max_q: 3}
