"""The shipped network's forecasts, run by NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from armabench.core.contract import FitSummary, Fitted
from armabench.core.dependence import Sampler, revised_errors
from armabench.core.distributions import Distribution, Quantiles, normal_score
from armabench.core.forecast import Forecast
from armabench.core.gaps import across_gaps, lowest_before
from armabench.core.series import Array, Positions, Series
from armabench.models.simnet.inputs import Rows, periods_of, rows_of
from armabench.models.simnet.network import CHANCES, MEDIAN, NUMPY, Tensor, forward
from armabench.models.simnet.shipped import WEIGHTS_HASH, shipped_weights

ROWS_AT_ONCE = 1024
MOST_RESIDUALS = 250  # each costs a forecast of its own
LOW, HIGH = MEDIAN - 4, MEDIAN + 4  # the outer deciles
LOPSIDED = 2.0  # a decile so many times further out than the other holds a crisis, not skew
FEWEST_EXACT = 12  # equal changes in a row, which small counts do not have by chance
CONSTANT_UNIT = 0.25  # a readout's intercept, beside a hidden layer of length 1


def tamed_reach(low: Array, median: Array, high: Array) -> tuple[Array, Array]:
    """Return how far the outer deciles lie below and above the median, without a lopsided tail."""
    below, above = median - low, high - median
    return np.minimum(below, LOPSIDED * above), np.minimum(above, LOPSIDED * below)


def mean_of(grid: Array, lowest: Array | float) -> Array:
    """Return the mean of quantiles at `CHANCES`, winsorised at the outer deciles' tamed reach.

    Far from zero, the tails beyond those are closures and crises, at odds that the simulator made
    up, and counting them raises the squared error on real series. Near zero they are the sales of
    a slow item, so they count as far as the deciles' distance from each other nears their sum,
    if the `lowest` value seen is not negative.
    """
    below, above = tamed_reach(grid[LOW], grid[MEDIAN], grid[HIGH])
    whole, inner = (
        Quantiles.of(CHANCES, part, extrapolates=True).mean
        for part in (grid, grid.clip(grid[MEDIAN] - below, grid[MEDIAN] + above))
    )
    total = grid[HIGH] + grid[LOW]
    nearness = np.divide(grid[HIGH] - grid[LOW], total, np.ones_like(total), where=total > 0)
    return np.asarray(inner + (lowest >= 0) * nearness.clip(0, 1) ** 4 * (whole - inner))


def deviation_of(grid: Array) -> Array:
    """Return the standard deviation of a normal distribution with the same 90% interval."""
    return np.asarray((grid[HIGH + 1] - grid[LOW - 1]) / (2 * normal_score(90)))


class Output(NamedTuple):
    """What the network makes of rows, whatever their shape."""

    grid: Array  # (chances, ...)
    hidden: Tensor  # (..., units): the last hidden layer at length 1, and a constant

    @classmethod
    def of(cls, rows: Rows) -> Self:
        table, shape = rows.features.reshape(-1, rows.features.shape[-1]), rows.anchors.shape
        quantiles, hidden = forward(shipped_weights(), table, NUMPY)
        hidden = hidden / np.linalg.norm(hidden, axis=1, keepdims=True)
        hidden = np.hstack([hidden, np.full((len(hidden), 1), CONSTANT_UNIT, np.float32)])
        grid = rows.anchors + rows.scales * quantiles.T.reshape(-1, *shape)
        return cls(grid, hidden.reshape(*shape, -1))


def cut_at_zero(grid: Array, lowest: Array | float) -> Array:
    """Let no quantile pass 0 where the series has met it but never passed it."""
    return np.maximum(grid, np.where(lowest == 0, 0.0, -np.inf))


def _continue_exact(series: Series, origins: Positions, grid: Array) -> None:
    """Where a line and a season fit the whole past exactly, put their sequel in `grid`.

    The network alone would miss it in the fifth digit. Every phase must have been seen twice.
    """
    y, steps = series.values, np.arange(grid.shape[2])
    for lag in {1, series.period}:
        changes = y[lag:] - y[:-lag]
        allowed = 1e-9 * np.ptp(y[: lag + FEWEST_EXACT])
        breaks = np.flatnonzero(~(np.abs(changes - changes[:1]) <= allowed))
        end = lag + breaks[0] if len(breaks) else len(y)
        if (exact := (lag + max(lag, FEWEST_EXACT) <= origins) & (origins <= end)).any():
            last_cycle = y[origins[exact, None] - lag + steps % lag]
            grid[:, exact] = last_cycle + changes[0] * (steps // lag + 1)


def _blocks(origins: int, horizon: int) -> Iterator[tuple[slice, slice]]:
    size = max(ROWS_AT_ONCE // horizon, 1)
    for first in range(0, origins, size):
        for step in range(0, horizon, ROWS_AT_ONCE):
            yield slice(first, first + size), slice(step, step + ROWS_AT_ONCE)


@dataclass(frozen=True)
class FittedSimnet(Fitted):
    """`readout` weighs the hidden layer, and moves a forecast by so many of its deviations."""

    summary: FitSummary
    readout: Array | None = None

    @classmethod
    def of(cls, history: Series, readout: Array | None = None) -> Self:
        name = f"simnet {WEIGHTS_HASH}" + (", adapted" * (readout is not None))
        warm_up = max(len(history) - MOST_RESIDUALS, 3)
        return cls(FitSummary(name, warm_up=warm_up, checked=True), readout)

    def _grid(self, series: Series, origins: Positions, horizon: int) -> Array:
        grid = np.empty((len(CHANCES), len(origins), horizon))
        steps = np.broadcast_to(np.arange(1, horizon + 1), grid.shape[1:])
        for some, ahead in _blocks(len(origins), horizon):
            found, hidden = Output.of(
                rows_of(series.values, periods_of(series), origins[some], steps[some, ahead])
            )
            if self.readout is not None:
                found += deviation_of(found) * (hidden @ self.readout)
            grid[:, some, ahead] = found
        _continue_exact(series, origins, grid)
        return cut_at_zero(grid, lowest_before(series.values, origins))

    def _response(self, series: Series, origin: int, grid: Array) -> Array:
        """Return how far each step's median moves for a unit surprise at the first step."""
        deviations, past = deviation_of(grid), series.values[:origin]
        size = max(deviations[0], 0.1 * deviations.mean())  # the first step may be a closed day
        firsts = cut_at_zero(grid[MEDIAN, 0] + [-size, size], np.nanmin(past))
        after = np.array([origin + 1])
        low, high = (
            self._grid(series.with_values(np.append(past, first)), after, grid.shape[1])[MEDIAN, 0]
            for first in firsts
        )
        return np.append(1.0, (high - low)[:-1] / (np.ptp(firsts) or 1.0))

    def _dependence(self, series: Series, origins: Positions, grid: Array) -> Sampler:
        """Let paths move together as the network itself revises its forecasts."""

        def draw(n: int, rng: np.random.Generator) -> Array:
            paths = [
                revised_errors(self._response(series, origin, own), deviation_of(own) ** 2, n, rng)
                for origin, own in zip(origins.tolist(), grid.swapaxes(0, 1), strict=True)
            ]
            return np.stack(paths, axis=1)

        return draw

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        def after_values(starts: Positions, steps: int) -> Distribution:
            grid = self._grid(series, starts, steps)
            joined_by = self._dependence(series, starts, grid)
            mean = mean_of(grid, lowest_before(series.values, starts))
            return Quantiles(mean, CHANCES, grid, joined_by=joined_by)

        return across_gaps(after_values, series.values, origins, horizon)
