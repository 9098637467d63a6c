"""The forecasts to beat, with the intervals of Hyndman and Athanasopoulos (2021, section 5.5)."""

from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Normal
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import carry_forward, last_observed, observed
from armabench.core.series import YEAR_IN_DAYS, Array, Dates, Positions, Series
from armabench.models.base import Model, Role


def _changes(values: Array, slope: float = 0.0) -> Array:
    """Return the changes between observed values, each scaled to the spread of one step."""
    time = np.flatnonzero(~np.isnan(values))
    steps = np.diff(time)
    return np.asarray((np.diff(values[time]) - slope * steps) / np.sqrt(steps))


def _deviation(errors: Array, parameters: int) -> float:
    errors = observed(errors)
    spare = len(errors) - parameters
    return float(np.sqrt(errors @ errors / spare)) if spare > 0 else np.nan


def _same_date_before(days: Dates, origins: Positions, horizon: int) -> Positions:
    """Find for each step the latest position before the origin with its month and day."""
    targets = days[origins[:, None] + np.arange(horizon)].astype("M8[D]")
    months = targets.astype("M8[M]")
    years = np.arange(horizon) // 365 + 1
    earlier = (months - 12 * years).astype("M8[D]") + (targets - months)
    positions = (earlier - days[0].astype("M8[D]")).astype(np.int64)
    return np.asarray(positions.clip(0, origins[:, None] - 1))


@dataclass(frozen=True)
class _Level(Fitted):
    level: float
    deviation: float
    points: int  # that the level is the mean of
    summary: FitSummary

    def _response(self, horizon: int) -> Array:
        return np.where(np.arange(horizon) == 0, self.deviation, 0.0)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        mean = np.full((len(origins), horizon), self.level)
        variance = np.full(mean.shape, self.deviation**2 * (1 + 1 / self.points))
        return Forecast.of(Normal(mean, variance, self._response))


@dataclass(frozen=True)
class _Walk(Fitted):
    """Repeats the last value observed a whole number of lags ago, plus a slope."""

    lag: int
    deviation: float
    summary: FitSummary
    slope: float = 0.0
    slope_variance: float = 0.0  # as a share of the noise variance

    def _response(self, horizon: int) -> Array:
        return np.where(np.arange(horizon) % self.lag == 0, self.deviation, 0.0)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        values, steps = series.values, np.arange(horizon)
        observed_at = np.where(np.isnan(values), np.nan, np.arange(len(values)))
        season_ago = origins[:, None] - self.lag + steps % self.lag
        if self.lag > 1 and series.periods[0] == YEAR_IN_DAYS and series.clock is not None:
            season_ago = _same_date_before(series.clock, origins, horizon)
        source = carry_forward(observed_at, self.lag)[season_ago]
        if np.isnan(source).any():  # a season never yet observed takes the latest value
            latest = carry_forward(observed_at)[origins[:, None] - 1]
            source = np.where(np.isnan(source), latest, source)
        lags = np.ceil((origins[:, None] + steps - source) / self.lag)
        mean = values[source.astype(int)] + self.slope * lags
        variance = self.deviation**2 * (lags + self.slope_variance * lags**2)
        return Forecast.of(Normal(mean, variance, self._response))


class Baseline(Model):
    role = Role.BASELINE


class Mean(Baseline):
    """The mean of the training part."""

    def fit(self, history: Series, context: FitContext) -> _Level:
        known = observed(history.values)
        level = known[0] + (known - known[0]).mean()  # exact for a constant
        return _Level(
            level, _deviation(known - level, 1), len(known), FitSummary("mean", warm_up=1)
        )


class Naive(Baseline):
    """The last value."""

    def fit(self, history: Series, context: FitContext) -> _Walk:
        return _Walk(1, _deviation(_changes(history.values), 0), FitSummary("naive", warm_up=1))


class SeasonalNaive(Baseline):
    """The last value from the same season."""

    def fit(self, history: Series, context: FitContext) -> _Walk:
        values, lag = history.values, history.period
        if len(history) < lag:
            raise SkipTask(f"needs at least {lag} points to fit on, and has {len(history)}")
        deviation = _deviation(values[lag:] - values[:-lag], 0)
        return _Walk(lag, deviation, FitSummary(f"seasonal naive[{lag}]", warm_up=lag))


class Drift(Baseline):
    """The last value, plus the training part's average change."""

    def fit(self, history: Series, context: FitContext) -> _Walk:
        values = history.values
        span = last_observed(values)
        if span == 0:
            raise SkipTask("needs at least 2 points to fit on, and has 1")
        slope = (values[span] - values[0]) / span
        deviation = _deviation(_changes(values, slope), 1)
        return _Walk(1, deviation, FitSummary("drift", warm_up=1), slope, 1 / span)
