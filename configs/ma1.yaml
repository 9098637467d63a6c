# An MA(1) near the unit circle: its optimal forecast needs a long memory.
data: {type: ma, theta: [-0.9], T: 20000}
models:
  lstm: {chunk_size: 20, hidden_units: 10}
  fast_arima:
  auto_arima: {d: 0, max_p: 2, max_q: 2}
