"""Sparse counts: a negative binomial around a smoothed rate."""

from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted
from armabench.core.distributions import Counts
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast
from armabench.core.gaps import observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.models.base import Composite
from armabench.models.compose.joined_steps import JoinedSteps

# The rate is the mean of smoothers with these memories. They are not fitted: a few sales cannot
# tell them apart. In seasons, for data finer than monthly; else in steps.
MEMORIES = (5.0, 12.0)
PRIOR_SALES, PRIOR_DISPERSION = 4.0, 2.0  # until it has sold this often, variance is twice the mean
FORGOTTEN = 20  # memories, after which a value's weight is nothing


def _smoothed(values: Array, exposure: Array, origins: Positions, memory: float) -> Array:
    """Return sales over exposure, both discounted by age. A gap has neither."""
    kernel = (1 - 1 / memory) ** np.arange(min(int(FORGOTTEN * memory), len(values)))
    first = max(int(origins[0]) - len(kernel), 0)
    sold, open_for = (
        np.convolve(a[first:], kernel)[origins - 1 - first] for a in (values, exposure)
    )
    return np.asarray(sold / np.maximum(open_for, 1e-300))


@dataclass(frozen=True)
class FittedRate(Fitted):
    season: Array  # factors, from the first value on
    memories: list[float]
    dispersion: float
    unit: float  # of a count: 1, unless the values are not whole
    summary: FitSummary

    def rates(self, values: Array, origins: Positions, horizon: int) -> Array:
        season = np.resize(self.season, len(values) + horizon)
        # Before its first sale, an item may not have been on offer.
        on_offer = np.maximum.accumulate(values > 0) & ~np.isnan(values)
        sold, exposure = np.where(on_offer, values, 0.0), season[: len(values)] * on_offer
        first = int(on_offer.argmax())  # that sale ended a wait, which counts for something
        exposure[first] += min(first, self.memories[0]) * on_offer[first]
        level = np.mean([_smoothed(sold, exposure, origins, m) for m in self.memories], axis=0)
        return np.asarray(level[:, None] * season[origins[:, None] + np.arange(horizon)])

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        rates = self.rates(np.maximum(series.values, 0), origins, horizon)
        return Forecast.of(Counts(rates, self.dispersion, self.unit))


def _season(values: Array, period: int, dispersion: float) -> Array:
    """Return each slot's share of sales, shrunk to an even one as far as chance explains it."""
    seen = ~np.isnan(values)
    slots = np.flatnonzero(seen) % period
    sold, expected = np.bincount(slots, values[seen], period), np.bincount(slots, minlength=period)
    expected = expected * sold.sum() / expected.sum()
    if len(values) < 3 * period or not expected.all():
        return np.ones(1)
    chi_square = np.sum((sold - expected) ** 2 / expected) / dispersion
    trust = max(1 - 2 * (period - 1) / max(chi_square, 1e-9), 0.0)
    return np.asarray(1 + trust * (sold / expected - 1))


def fit_rate(history: Series) -> FittedRate:
    """Estimate the season and the dispersion of a series of counts."""
    seen = observed(history.values)
    if seen.min() < 0:
        raise SkipTask("intermittent needs values of 0 or more, and the series has others")
    sales = seen[seen > 0]
    unit = 1.0 if (sales == np.rint(sales)).all() else float(sales.mean()) / 4
    counts = seen[int((seen > 0).argmax()) :] / unit
    # From changes, so that a drifting rate does not count as noise.
    own = np.mean(np.diff(counts) ** 2) / (2 * counts.mean()) if len(sales) > 1 else counts.max()
    weight = len(sales) / (len(sales) + PRIOR_SALES)
    dispersion = max(float(weight * own + (1 - weight) * PRIOR_DISPERSION), 1.05)
    period = history.period
    memories = [
        memory * (1 if period in (1, 2, 4, 12) else min(period / 2, 24)) for memory in MEMORIES
    ]
    season = _season(history.values / unit, period, dispersion)
    name = f"negative binomial, variance {dispersion:.2g} times the mean"
    return FittedRate(season, memories, dispersion, unit, FitSummary(name, warm_up=1))


class _SmoothedRate(Forecaster):
    @property
    def description(self) -> str:
        return "a negative binomial around a smoothed rate"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        return fit_rate(history)


class Intermittent(Composite):
    """Sparse counts. The forecast is the expected count, and the intervals' ends are counts."""

    def build(self) -> Forecaster:
        return JoinedSteps(_SmoothedRate())
