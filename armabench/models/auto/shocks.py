"""Shocks that a series has recovered from, which a seasonal model would otherwise repeat."""

from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted
from armabench.core.gaps import interpolated
from armabench.core.series import Array, Mask, Positions, Series
from armabench.models.compose.wrapper import Adjusted, Restore, Wrapper, unchanged

SHOCK, FADED = 7.0, 2.0  # in robust deviations: where a shock is found, and where it has ended
SHORTEST, LARGEST_SHARE, RECOVERED = 3, 0.35, 3
SEASONS_SMOOTHED, LONGEST = 5, 2000


def _departures(y: Array, period: int) -> Array:
    """Return the departures from a trend and season made of medians, which no shock can bend."""
    line = y - np.median(y[period:] - y[:-period]) / period * np.arange(len(y))
    by_season = np.append(line, np.full(-len(y) % period, np.nan)).reshape(-1, period)
    ordered, counts = np.sort(by_season, axis=0), np.count_nonzero(~np.isnan(by_season), axis=0)
    line -= np.resize(ordered[counts // 2, np.arange(period)], len(y))
    width = min(SEASONS_SMOOTHED * max(period, 6), len(y))
    stride = max(width // 8, 1)
    medians = np.median(np.lib.stride_tricks.sliding_window_view(line, width)[::stride], axis=1)
    return line - np.interp(
        np.arange(len(y)), stride * np.arange(len(medians)) + width / 2, medians
    )


def past_shocks(history: Series) -> Mask:
    values, period = history.values, history.period
    shocked = np.zeros(len(values), bool)
    if period == 1 or not 4 * period <= len(values) <= LONGEST:
        return shocked
    y = interpolated(values)
    departures = _departures(np.log(y) if y.min() > 0 else y, period)
    size = np.abs(departures) / (1.48 * np.median(np.abs(departures)) or np.inf)
    if size.max() < SHOCK:
        return shocked
    edges = np.flatnonzero(np.diff(size > FADED, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        deep = np.count_nonzero(size[start:stop] > SHOCK) >= SHORTEST
        shocked[start:stop] = deep and start >= period and stop <= len(y) - RECOVERED
    return np.asarray(shocked & (shocked.mean() <= LARGEST_SHARE))


def _with_gaps(series: Series, places: Positions) -> Series:
    values = series.values.copy()
    values[places[places < len(values)]] = np.nan
    return series.with_values(values)


@dataclass(frozen=True)
class _SetAside(Adjusted):
    shocked: Positions

    def adjust(self, series: Series, origins: Positions, horizon: int) -> tuple[Series, Restore]:
        return _with_gaps(series, self.shocked), unchanged


class WithoutShocks(Wrapper):
    """Gives a model gaps in place of past shocks."""

    def fit(self, history: Series, context: FitContext) -> Fitted:
        shocked = np.flatnonzero(past_shocks(history))
        if not len(shocked) or history.known or history.past:  # a regressor may explain them
            return self.inner.fit(history, context)
        fitted = self.inner.fit(_with_gaps(history, shocked), context)
        return _SetAside(fitted, shocked, notes=["a past shock was set aside"])
