import numpy as np

from armabench import Forecast


class LeastSquaresAr:
    def __init__(self, lags=2):
        self.lags = lags

    def fit(self, history, context):
        self.mean = history.values.mean()
        rows = np.lib.stride_tricks.sliding_window_view(history.values - self.mean, self.lags + 1)
        self.weights = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
        self.sigma = np.std(rows[:, -1] - rows[:, :-1] @ self.weights)
        return self

    def forecast(self, history, horizon, levels):
        path, psi = list(history.values[-self.lags :] - self.mean), [0.0] * self.lags + [1.0]
        for _ in range(horizon):
            path.append(self.weights @ path[-self.lags :])
            psi.append(self.weights @ psi[-self.lags :])
        deviation = self.sigma * np.sqrt(np.cumsum(np.square(psi[self.lags : -1])))
        return Forecast.gaussian(self.mean + np.array(path[-horizon:]), deviation, levels)
