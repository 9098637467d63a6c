# Study 1: can an LSTM learn an ARMA process? Tuned, textbook, and with the per-row-bias slip.
replicates: 10
models:
  tuned: {type: lstm}
  torch start: {type: lstm, start: torch}
  textbook: {type: lstm, recipe: textbook}
  per_row_bias: {type: "per_row_bias.py:PerRowBias"}
  fast_arima:
sweep:
  data:
    - {type: ar, phi: [0.5]}
    - {type: ar, phi: [0.5, 0.3]}
    - {type: ar, phi: [0.3, -0.2, 0.15, -0.1, 0.1, 0.1, -0.15, 0.3]}
    - {type: arma, phi: [0.5], theta: [0.4]}
  data.T: [20000]
