"""Other libraries' models as plug-ins. `StatsForecast` needs `pip install statsforecast`."""

import numpy as np

from armabench import Forecast


class StatsForecast:
    """Any statsforecast model that takes a season's length, such as AutoETS or AutoTheta."""

    random = False

    def __init__(self, model="AutoTheta"):
        self.model = model

    def fit(self, history, context):
        from statsforecast import models

        self.fitted = getattr(models, self.model)(season_length=history.period).fit(history.values)
        return self

    def forecast(self, history, horizon, levels):
        found = self.fitted.forward(history.values, horizon, level=list(levels) or None)
        lower, upper = (
            {x: np.asarray(found[f"{end}-{x}"]) for x in levels} for end in ("lo", "hi")
        )
        return Forecast(np.asarray(found["mean"]), lower, upper)


class PooledRidge:
    """One scikit-learn ridge for all series, on the last values and the known columns."""

    random = False

    def __init__(self, lags=14, alpha=1.0):
        self.lags, self.alpha = lags, alpha

    def row(self, series, origin, horizon):
        """The features at an origin, and the level that they are measured from."""
        recent = np.pad(
            series.values[:origin][-self.lags :], (max(self.lags - origin, 0), 0), "edge"
        )
        ahead = [
            column[origin : origin + horizon] - column[origin - 1]
            for column in series.known.values()
        ]
        return np.nan_to_num(np.concatenate([recent - recent.mean(), *ahead])), recent.mean()

    def fit_panel(self, panel, context):
        from sklearn.linear_model import Ridge

        rows, targets, horizon = [], [], context.horizon
        each = max(50_000 // len(panel), 4)  # the latest origins of each series
        for series in panel:
            for origin in range(len(series) - horizon, 1, -1)[:each]:
                features, level = self.row(series, origin, horizon)
                rows.append(features)
                targets.append(series.values[origin : origin + horizon] - level)
        ridge = Ridge(self.alpha).fit(np.array(rows), np.array(targets))
        self.slopes, self.intercepts = ridge.coef_.reshape(horizon, -1), ridge.intercept_
        return self

    def fit(self, history, context):
        return self  # nothing more is learnt from each series

    def forecast(self, history, horizon, levels):
        features, level = self.row(history, len(history), len(self.slopes))
        return (level + self.slopes @ features + self.intercepts)[:horizon]
