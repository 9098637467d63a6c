"""Rolling origins: fit on a copy of the past, forecast, and fit again as the scheme says."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import (
    FitSummary,
    Fitted,
    Forecast,
    Levels,
    merge,
    summary_of,
)
from armabench.core.errors import ContractError, SkipTask
from armabench.core.gaps import first_observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import from_origins
from armabench.evaluation.audit import audited
from armabench.evaluation.scheme import Scheme

MOST_RESIDUALS = 4000


@dataclass(frozen=True)
class Backtest:
    forecast: Forecast  # (origins, horizon)
    fit_seconds: float  # of all fits
    first_fit: Fitted
    first_start: int  # where in the series the first fit's history begins
    first_history: Series

    @property
    def summary(self) -> FitSummary:
        return summary_of(self.first_fit)

    def residuals(self) -> Array | None:
        """The first fit's one-step errors on the end of its own training part, if it has any."""
        history, warm_up = self.first_history, self.summary.warm_up
        if warm_up is None or warm_up >= len(history):
            return None
        origins = np.arange(max(warm_up, len(history) - MOST_RESIDUALS, 1), len(history))
        fitted_values = from_origins(self.first_fit, history, origins, 1, ()).mean[:, 0]
        return history.values[origins] - fitted_values


def training_start(values: Array, origin: int, window: int | None) -> int:
    """A history begins with an observed value. Raises SkipTask if there is none."""
    start = max(origin - window, 0) if window else 0
    if origin <= 0 or np.isnan(values[start:origin]).all():
        raise SkipTask("there are no values to fit on")
    return start + first_observed(values[start:origin])


def backtest(
    forecasters: Forecaster | Sequence[Forecaster],
    series: Series,
    origins: Positions,
    scheme: Scheme,
    seed: int,
    levels: Levels | None = None,
) -> Backtest:
    """`forecasters` is one for all fits, or what was learnt across series for each of them."""
    context = scheme.context(seed, rolling=len(origins) > 1)
    levels = scheme.levels if levels is None else levels
    parts, seconds, first = [], 0.0, None
    for index, block in enumerate(scheme.blocks(origins)):
        start = training_start(series.values, int(block[0]), scheme.window)
        seen = series.between(start, len(series)) if start else series
        block = block - start
        forecaster = forecasters[index] if isinstance(forecasters, Sequence) else forecasters
        began = time.process_time()
        fitted = forecaster.fit(seen.until(int(block[0]), scheme.horizon), context)
        seconds += time.process_time() - began
        if not callable(getattr(fitted, "forecast", None)):
            raise ContractError("fit must return an object with a forecast method")
        parts.append(audited(fitted, seen, block, scheme.horizon, levels))
        first = first or (fitted, start, seen.until(int(block[0]), scheme.horizon))
    assert first is not None
    return Backtest(parts[0] if len(parts) == 1 else merge(parts, np.vstack), seconds, *first)


def actuals(values: Array, origins: Positions, horizon: int) -> Array:
    """What happened, as (origins, horizon)."""
    return values.take(origins[:, None] + np.arange(horizon))


def floored(forecast: Forecast, values: Array, origins: Positions, always: bool | None) -> Forecast:
    """`non_negative`. If unset, it holds at each origin before which no value was below 0."""
    if always is False:
        return forecast
    applies = always or np.fmin.accumulate(values)[origins - 1, None] >= 0
    floor = np.where(applies, 0.0, -np.inf)
    return forecast.map(lambda array: np.maximum(array, floor))
