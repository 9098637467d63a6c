"""What `ets`, `ces` and `theta` share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from armabench import kernels
from armabench.core.contract import FitSummary, Forecast, Levels, OnePassFitted, Row
from armabench.core.gaps import across_gaps, interpolated, observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Traits
from armabench.models.base import Model
from armabench.models.compose.gaps import up_to_last_value

if TYPE_CHECKING:
    from armabench.kernels.smoothing.fitting import Sample, Smoother

Moments = Callable[[Array, Positions, int], tuple[Array, Array]]
# Below this variation over its level, a series' relative errors are its absolute ones.
NEARLY_CONSTANT = 1e-5


class Smoothing(Model):
    cost = 1
    revision = 2

    def traits(self) -> Traits:
        return Traits((kernels.SMOOTHING,))


@dataclass(frozen=True)
class FittedSmoother(OnePassFitted):
    moments: Moments  # means and variances, given values that end in an observed one
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        def forecast(starts: Positions, steps: int) -> Forecast:
            mean, variance = self.moments(series.values, starts, steps)
            return Forecast.gaussian(mean, np.sqrt(variance), levels)

        return across_gaps(forecast, series.values, origins, horizon)


def training_values(history: Series) -> Array:
    return up_to_last_value(history, 0).values


def sample_of(values: Array) -> "Sample":
    from armabench.kernels.smoothing.fitting import Sample

    return Sample(values, interpolated(values))


def trend_slope(values: Array) -> float:
    """The slope of the least-squares line through the values that were observed."""
    time = np.flatnonzero(~np.isnan(values))
    centred = time - time.mean()
    return float(centred @ (values[time] - values[time[0]]) / (centred @ centred))


def can_multiply(values: Array) -> bool:
    seen = observed(values)
    return bool(seen.min() > 0 and seen.max() - seen.min() > NEARLY_CONSTANT * seen.max())


def trace_rows(fits: "list[Smoother]") -> list[Row]:
    return [{"model": fit.form.name, "criterion": fit.aicc, "converged": True} for fit in fits]
