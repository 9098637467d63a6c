"""An autoregression on only the lags whose partial autocorrelation is significant."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated

import numpy as np
from pydantic import Field

from armabench.core.contract import (
    Array,
    FitContext,
    FitSummary,
    Forecast,
    OnePassFitted,
    Positions,
    Series,
)
from armabench.core.options import Probability, Size
from armabench.core.windows import roll_forward, windows_before
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import Model


@dataclass(frozen=True)
class _FittedAr(OnePassFitted):
    centre: float
    intercept: float
    weights: Array  # oldest lag first
    deviation: float
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        width = len(self.weights)
        windows = windows_before(series.values - self.centre, origins, width)
        mean = roll_forward(lambda past: self.intercept + past @ self.weights, windows, horizon)
        impulse = np.eye(1, width, width - 1)
        psi = np.append(1.0, roll_forward(lambda past: past @ self.weights, impulse, horizon - 1))
        deviation = self.deviation * np.sqrt(np.cumsum(psi**2))
        return Forecast.gaussian(self.centre + mean, deviation, levels)


class SubsetAr(Model):
    """Least squares on the lags whose PACF is significant."""

    max_lag: Annotated[Size, Field(le=1000)] | None = Field(
        default=None,
        description="20, or two seasons if that is more; at most a third of the series",
    )
    alpha: Probability = Field(default=0.05, description="the level of each lag's test")

    needs = ("armabench.core.correlation",)

    def fit(self, history: Series, context: FitContext) -> _FittedAr:
        from armabench.core.correlation import partial_autocorrelations

        self.require(history, 8)
        n, centre, scale = len(history), history.values.mean(), history.values.std()
        y = (history.values - centre) / (scale or 1.0)
        most = min(self.max_lag or max(20, 2 * history.period), n // 3)
        partial = partial_autocorrelations(y, most) if np.ptp(y) else np.zeros(most)
        band = NormalDist().inv_cdf(1 - self.alpha / 2) / np.sqrt(n)
        lags = np.flatnonzero(np.abs(partial) > band) + 1
        width = int(lags.max(initial=1))
        rows = np.arange(lags.max(initial=0), n)
        design = np.column_stack([np.ones(len(rows)), y[rows[:, None] - lags]])
        solution = np.linalg.lstsq(design, y[rows])[0]
        errors = y[rows] - design @ solution
        deviation = scale * np.sqrt(errors @ errors / (len(rows) - len(solution)))
        weights = np.zeros(width)
        weights[width - lags] = solution[1:]
        terms = {f"ar{lag}": float(c) for lag, c in zip(lags, solution[1:], strict=True)}
        summary = FitSummary(
            f"AR({','.join(map(str, lags)) or 0})",
            warm_up=width,
            arma_terms=len(lags),
            tables=lambda: {"coefficients": coefficient_rows(terms, deviation)},
        )
        return _FittedAr(centre, scale * solution[0], weights, deviation, summary)
