# Box and Jenkins' airline passengers: a year ahead, from each origin of the last three years.
data: {type: dataset, name: airpassengers}
models:
  fast_arima: {transform: log}
  auto_arima: {transform: log, D: 1, max_p: 2, max_q: 2, max_P: 1, max_Q: 1}
  ets: {transform: log}
  lstm: {transform: log}
evaluation: {test: 36, horizon: 12}
