# An AR(8): the LSTM must tell eight lags apart.
data: {type: ar, phi: [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3], T: 20000}
models:
  lstm: {chunk_size: 20, hidden_units: 10}
  fast_arima:
  auto_arima: {d: 0, start_p: 6, max_p: 9, max_q: 0}
