# Your own model, from a file beside the config, with its number of lags tuned.
data: {type: ar, phi: [0.5, 0.3], T: 5000}
models:
  mine:
    type: my_model.py:LeastSquaresAr
    tune: {trials: 8, space: {lags: {low: 1, high: 12}}}
  fast_arima:
