# A few seconds through every part, with rules that fail the run if a result is off.
data: {type: ar, phi: [0.5], T: 3000}
models:
  lstm: {chunk_size: 10, max_steps: 150}
  fast_arima:
  auto_arima: {d: 0, max_p: 1, max_q: 1}
expect:
  lstm: {excess_pct: {max: 3}, coverage_95: {min: 0.9, max: 0.99}}
  fast_arima: {excess_pct: {max: 1}}
  auto_arima: {excess_pct: {max: 1}}
  mean: {excess_pct: {min: 20, max: 50}}
  oracle: {mse: {min: 0.85, max: 1.15}}
