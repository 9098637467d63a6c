# An ARMA(1,1).
data: {type: arma, phi: [0.5], theta: [0.4], T: 20000}
models:
  lstm: {chunk_size: 20, hidden_units: 10}
  fast_arima:
  auto_arima: {d: 0, max_p: 2, max_q: 2}
