# A statsforecast model and a scikit-learn one, as plug-ins. Needs: pip install statsforecast
data: {type: dataset, name: wineind}
models:
  statsforecast: {type: "peers.py:StatsForecast", model: AutoTheta}
  ridge: {type: "peers.py:PooledRidge", lags: 24}
  auto:
evaluation: {test: 24, horizon: 12}
