# Half-hourly electricity demand in England and Wales: a day ahead, from each of the last 14 midnights.
data: {type: dataset, name: taylor}
models:
  auto:
  boosting:
  fast_arima:
evaluation: {test: 672, horizon: 48, step: 48}
