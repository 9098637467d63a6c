"""The Theta method, estimated by statsmodels (Assimakopoulos and Nikolopoulos 2000)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import (
    Array,
    FitContext,
    FitSummary,
    Forecast,
    OnePassFitted,
    Positions,
    Series,
)
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import Model


def _smooth(y: Array, alpha: float) -> Array:
    """Simple exponential smoothing's level after each value, starting from the first."""
    from scipy.signal import lfilter

    return np.asarray(y[0] + lfilter([alpha], [1.0, alpha - 1.0], y - y[0]))


@dataclass(frozen=True)
class _FittedTheta(OnePassFitted):
    alpha: float
    slope: float
    season: Array
    deviation: float
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        # Smoothing with half the trend as drift (Hyndman and Billah 2003).
        season = np.resize(self.season, len(series) + horizon)
        level = _smooth(series.values - season[: len(series)], self.alpha)
        seen, steps = origins[:, None], np.arange(horizon)
        drift = self.slope / 2 * (steps + (1 - (1 - self.alpha) ** seen) / self.alpha)
        deviation = self.deviation * np.sqrt(1 + steps * self.alpha**2)
        return Forecast.gaussian(level[seen - 1] + drift + season[seen + steps], deviation, levels)


class Theta(Model):
    """The Theta method with an additive season. With transform: log it is multiplicative."""

    needs = ("statsmodels.tsa.forecasting.theta", "scipy.signal")
    cost = 1

    def fit(self, history: Series, context: FitContext) -> _FittedTheta:
        from statsmodels.tsa.forecasting.theta import ThetaModel
        from statsmodels.tsa.seasonal import seasonal_decompose

        self.require(history, 6)
        y, period, scale = history.values, history.period, history.values.std() or 1.0
        centred = y - y.mean()
        seasonal = 1 < period <= len(y) // 2 and bool(np.ptp(y))
        model = ThetaModel(centred / scale, period=period, deseasonalize=seasonal, method="add")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = model.fit()
        season = np.zeros(1)
        if result.model.deseasonalize and model._has_seasonality:  # its test has no public result
            season = seasonal_decompose(centred, period=period).seasonal[:period]
        alpha, slope = max(float(result.params["alpha"]), 1e-8), scale * float(result.params["b0"])
        bare = _FittedTheta(alpha, slope, season, 0.0, FitSummary())
        errors = y[1:] - bare.forecast_many(history, np.arange(1, len(y)), 1, ()).mean[:, 0]
        deviation = float(np.sqrt(errors @ errors / (len(errors) - 2)))
        rows = coefficient_rows({"alpha": alpha, "slope": slope}, deviation)
        name = f"Theta[{period}]" if len(season) > 1 else "Theta"
        summary = FitSummary(name, warm_up=1, tables=lambda: {"coefficients": rows})
        return _FittedTheta(alpha, slope, season, deviation, summary)
