"""Shocks that a series has recovered from, which a seasonal model would otherwise repeat."""

from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitContext, Fitted, Forecast, Levels
from armabench.core.gaps import interpolated
from armabench.core.series import Array, Mask, Positions, Series
from armabench.evaluation.asking import from_origins
from armabench.models.compose.wrapper import Wrapper, fitted_from, with_note

SHOCK, FADED = 7.0, 2.0  # in robust deviations: where a shock is found, and where it has ended
SHORTEST, LARGEST_SHARE, RECOVERED = 3, 0.35, 3
SEASONS_SMOOTHED, LONGEST = 5, 2000


def _departures(y: Array, period: int) -> Array:
    """From a trend and a season that are medians throughout, so that no shock can bend them."""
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


@dataclass(frozen=True)
class WithoutShocks(Wrapper):
    """The model meets gaps in their place."""

    def fit(self, history: Series, context: FitContext) -> Fitted:
        shocked = np.flatnonzero(past_shocks(history))
        if not len(shocked) or history.known or history.past:  # a regressor may explain them
            return self.inner.fit(history, context)

        def without(series: Series) -> Series:
            values = series.values.copy()
            values[shocked[shocked < len(values)]] = np.nan
            return series.with_values(values)

        def forecasts(series: Series, origins: Positions, horizon: int, levels: Levels) -> Forecast:
            return from_origins(fitted, without(series), origins, horizon, levels)

        fitted = self.inner.fit(without(history), context)
        return fitted_from(forecasts, with_note(fitted, "a past shock was set aside"), fitted)
