"""Rolling origins: fit on a copy of the past, forecast, and fit again as the scheme says."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from armabench.core.contract import FitSummary, Fitted
from armabench.core.derived import Mapped, Stacked
from armabench.core.errors import SkipTask
from armabench.core.forecast import Forecast, with_deciles
from armabench.core.gaps import first_observed
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import ask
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

    @cached_property
    def summary(self) -> FitSummary:
        return self.first_fit.summarise()

    def residuals(self) -> Array | None:
        """Return the first fit's one-step errors on the end of its training part, if it has any."""
        history, warm_up = self.first_history, self.summary.warm_up
        if warm_up is None or warm_up >= len(history):
            return None
        origins = np.arange(max(warm_up, len(history) - MOST_RESIDUALS, 1), len(history))
        fitted_values = ask(self.first_fit, history, origins, 1).mean[:, 0]
        return history.values[origins] - fitted_values


def training_start(values: Array, origin: int, window: int | None) -> int:
    """Return where a history begins: at an observed value. Raise SkipTask if there is none."""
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
) -> Backtest:
    """Forecast from each origin. `forecasters` is one for all fits, or one for each of them."""
    context = scheme.context(seed, rolling=len(origins) > 1)
    levels = with_deciles(scheme.levels)
    parts, seconds, first = [], 0.0, None
    for index, block in enumerate(scheme.blocks(origins)):
        start = training_start(series.values, int(block[0]), scheme.window)
        seen = series.between(start, len(series)) if start else series
        block = block - start
        forecaster = forecasters[index] if isinstance(forecasters, Sequence) else forecasters
        began = time.process_time()
        fitted = forecaster.fit(seen.until(int(block[0]), scheme.horizon), context)
        seconds += time.process_time() - began
        parts.append(audited(fitted, seen, block, scheme.horizon, levels))
        first = first or (fitted, start, seen.until(int(block[0]), scheme.horizon))
    assert first is not None
    whole = (
        Forecast.of(Stacked.of([p.distribution for p in parts]), levels) if parts[1:] else parts[0]
    )
    return Backtest(whole, seconds, *first)


def actuals(values: Array, origins: Positions, horizon: int) -> Array:
    """Return what happened, as (origins, horizon)."""
    return values.take(origins[:, None] + np.arange(horizon))


def floored(forecast: Forecast, values: Array, origins: Positions, always: bool | None) -> Forecast:
    """Cut a forecast off at 0. Unless `always` says, do so where no earlier value was below 0."""
    if always is False:
        return forecast
    applies = always or np.fmin.accumulate(values)[origins - 1, None] >= 0
    cut = partial(np.maximum, np.where(applies, 0.0, -np.inf))
    return Forecast.of(Mapped(cut(forecast.mean), forecast.distribution, cut), forecast.levels)
