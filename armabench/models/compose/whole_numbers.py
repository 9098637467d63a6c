"""Whole-number quantiles and paths for a series that counts something and has been 0."""

import functools
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.derived import Mapped
from armabench.core.distributions import Distribution
from armabench.core.gaps import lowest_before, observed
from armabench.core.series import Array, Positions, Series
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper


def counted_unit(values: Array) -> float | None:
    """Return the step that all values are whole multiples of, if the lowest of them is 0."""
    if np.nanmin(values) or not np.nanmax(values):
        return None
    distinct = np.unique(observed(values))
    smallest = np.diff(distinct).min()
    for unit in smallest / np.arange(1, 7):  # sales of 0, 2 and 5 are counted in ones
        if np.abs(distinct / unit - np.rint(distinct / unit)).max() < 1e-6:
            return float(unit)
    return None


def _rounded(unit: float, floors: Array, values: Array) -> Array:
    return np.maximum(unit * np.rint(values / unit), floors)


@dataclass(frozen=True)
class _Rounded(Adjusted):
    unit: float

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        floors = np.where(lowest_before(series.values, origins) < 0, -np.inf, 0.0)

        def restore(found: Distribution) -> Distribution:
            whole = functools.partial(_rounded, self.unit, floors)
            return Mapped(np.maximum(found.mean, floors), found, whole)

        return series, restore


class InWholeNumbers(Wrapper):
    """Rounds the quantiles, and leaves the mean as it is."""

    @property
    def description(self) -> str:
        return "in whole numbers, for counts that reach 0"

    def fit(self, history: Series, context: FitContext) -> Fitted:
        fitted, unit = self.inner.fit(history, context), counted_unit(history.values)
        return _Rounded(fitted, unit) if unit else fitted
