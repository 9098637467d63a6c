"""The forecasts to beat, with the intervals of Hyndman and Athanasopoulos (2021, section 5.5)."""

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
from armabench.core.errors import SkipTask
from armabench.core.gaps import carry_forward
from armabench.models.base import Model


def _deviation(errors: Array, parameters: int) -> float:
    errors = errors[~np.isnan(errors)]
    spare = len(errors) - parameters
    return float(np.sqrt(errors @ errors / spare)) if spare > 0 else np.nan


@dataclass(frozen=True)
class _Level(OnePassFitted):
    level: float
    deviation: float
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        mean = np.full((len(origins), horizon), self.level)
        return Forecast.gaussian(mean, np.array(self.deviation), levels)


@dataclass(frozen=True)
class _Walk(OnePassFitted):
    """Repeats the last value observed a whole number of lags ago, plus a slope."""

    lag: int
    deviation: float
    summary: FitSummary
    slope: float = 0.0
    slope_variance: float = 0.0  # as a share of the noise variance

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        values, steps = series.values, np.arange(horizon)
        observed_at = np.where(np.isnan(values), np.nan, np.arange(len(values)))
        source = carry_forward(observed_at, self.lag)[
            origins[:, None] - self.lag + steps % self.lag
        ]
        if np.isnan(source).any():  # a season never yet observed takes the latest value
            latest = carry_forward(observed_at)[origins[:, None] - 1]
            source = np.where(np.isnan(source), latest, source)
        lags = np.ceil((origins[:, None] + steps - source) / self.lag)
        deviation = self.deviation * np.sqrt(lags + self.slope_variance * lags**2)
        return Forecast.gaussian(values[source.astype(int)] + self.slope * lags, deviation, levels)


class Mean(Model):
    """The mean of the training part."""

    handles_gaps = True

    def fit(self, history: Series, context: FitContext) -> _Level:
        known = history.values[~np.isnan(history.values)]
        level = known[0] + (known - known[0]).mean()  # exact for a constant
        deviation = _deviation(known - level, 1) * np.sqrt(1 + 1 / len(known))
        return _Level(level, deviation, FitSummary("mean", warm_up=1))


class Naive(Model):
    """The last value."""

    handles_gaps = True

    def fit(self, history: Series, context: FitContext) -> _Walk:
        return _Walk(1, _deviation(np.diff(history.values), 0), FitSummary("naive", warm_up=1))


class SeasonalNaive(Model):
    """The last value from the same season."""

    handles_gaps = True

    def fit(self, history: Series, context: FitContext) -> _Walk:
        values, lag = history.values, history.period
        self.require(history, lag)
        deviation = _deviation(values[lag:] - values[:-lag], 0)
        return _Walk(lag, deviation, FitSummary(f"seasonal naive[{lag}]", warm_up=lag))


class Drift(Model):
    """The last value, plus the training part's average change."""

    handles_gaps = True

    def fit(self, history: Series, context: FitContext) -> _Walk:
        values = history.values
        span = int(np.flatnonzero(~np.isnan(values))[-1])
        if span == 0:
            raise SkipTask("needs at least 2 points to fit on, and has 1")
        slope = (values[span] - values[0]) / span
        deviation = _deviation(np.diff(values) - slope, 1)
        return _Walk(1, deviation, FitSummary("drift", warm_up=1), slope, 1 / span)
