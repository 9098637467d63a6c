# An AR(2): the LSTM must weigh two lags.
data: {type: ar, phi: [0.5, 0.3], T: 20000}
models:
  lstm: {chunk_size: 20, hidden_units: 10}
  fast_arima:
  auto_arima: {d: 0, max_p: 3, max_q: 3}
