"""Gaps, seen from the past alone."""

from collections.abc import Callable

import numpy as np

from armabench.core.derived import Selected
from armabench.core.distributions import Distribution
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions


def carry_forward(values: Array, lag: int = 1) -> Array:
    """Fill each gap with the latest value a whole number of lags earlier, if there is one."""
    if not np.isnan(values).any():
        return values
    table = np.append(values, np.full(-len(values) % lag, np.nan)).reshape(-1, lag)
    rows = np.where(np.isnan(table), 0, np.arange(len(table))[:, None])
    filled = np.take_along_axis(table, np.maximum.accumulate(rows), axis=0)
    return filled.ravel()[: len(values)]


def interpolated(values: Array) -> Array:
    """Fill each gap with a straight line. This looks ahead, so it serves a training part only."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) == len(values):
        return values
    return np.interp(range(len(values)), known, values[known])


def first_observed(values: Array) -> int:
    return int(np.isnan(values).argmin())


def last_observed(values: Array) -> int:
    return int(np.flatnonzero(~np.isnan(values))[-1])


def observed(values: Array) -> Array:
    return values[~np.isnan(values)]


def lowest_before(values: Array, origins: Positions) -> Array:
    """Return the lowest observed value before each origin, as a column."""
    return np.asarray(np.fmin.accumulate(values)[origins - 1, None])


def gaps_before(values: Array, origins: Positions) -> Positions:
    """Return how many values are missing in a row just before each origin."""
    if not np.isnan(values[origins - 1]).any():
        return np.zeros(len(origins), np.int64)
    after_last = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(1, len(values) + 1)))
    return origins - after_last[origins - 1]


def across_gaps(
    forecast: Callable[[Positions, int], Distribution],
    values: Array,
    origins: Positions,
    horizon: int,
    earliest: int = 1,
) -> Forecast:
    """Forecast from each origin's last observed value, so that a gap counts as further steps."""
    gaps = np.minimum(gaps_before(values, origins), np.maximum(origins - earliest, 0))
    if not gaps.any():
        return Forecast.of(forecast(origins, horizon))
    starts, rows = np.unique(origins - gaps, return_inverse=True)
    further = forecast(starts, horizon + int(gaps.max()))
    return Forecast.of(Selected.of(further, rows, gaps[:, None] + np.arange(horizon)))
