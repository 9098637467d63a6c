"""What `ets`, `ces` and `theta` share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from armabench import kernels
from armabench.core.contract import FitSummary, Fitted, Row
from armabench.core.dependence import shared_draw
from armabench.core.distributions import Distribution, Scaled
from armabench.core.forecast import Forecast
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
class FittedSmoother(Fitted):
    """Normal at each step, with the dependence between steps that a smoother's recursion gives."""

    moments: Moments  # means and variances, given values that end in an observed one
    smoother: "Smoother"
    summary: FitSummary
    slope_error: float = 0.0  # the standard error of a slope that `moments` adds to the smoother's

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        def from_values(starts: Positions, steps: int) -> Distribution:
            mean, variance = self.moments(series.values, starts, steps)

            def errors(n: int, rng: np.random.Generator) -> Array:
                shocks = rng.standard_normal((n, *mean.shape))
                of_slope = self.slope_error * np.arange(steps) * shared_draw(shocks, rng)
                return self.smoother.errors(series.values, starts, shocks) + of_slope

            return Scaled(mean, np.sqrt(variance), joined_by=errors)

        return across_gaps(from_values, series.values, origins, horizon)


def training_values(history: Series) -> Array:
    return up_to_last_value(history, 0).values


def sample_of(values: Array) -> "Sample":
    from armabench.kernels.smoothing.fitting import Sample

    return Sample(values, interpolated(values))


def trend_slope(values: Array) -> float:
    """Return the slope of the least-squares line through the values that were observed."""
    time = np.flatnonzero(~np.isnan(values))
    centred = time - time.mean()
    return float(centred @ (values[time] - values[time[0]]) / (centred @ centred))


def can_multiply(values: Array) -> bool:
    seen = observed(values)
    return bool(seen.min() > 0 and seen.max() - seen.min() > NEARLY_CONSTANT * seen.max())


def trace_rows(fits: "list[Smoother]") -> list[Row]:
    return [{"model": fit.form.name, "criterion": fit.aicc, "converged": True} for fit in fits]
