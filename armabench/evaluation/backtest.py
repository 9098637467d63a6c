"""Rolling origins: fit on a copy of the past, forecast, and fit again as the scheme says."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, forecast_together
from armabench.core.derived import Mapped, Stacked
from armabench.core.errors import SkipTask, attempt
from armabench.core.forecast import Forecast, with_deciles
from armabench.core.gaps import first_observed, lowest_before
from armabench.core.series import Array, Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import ask, require_finite
from armabench.evaluation.audit import audited
from armabench.evaluation.scheme import Scheme

MOST_RESIDUALS = 4000


class Fit(NamedTuple):
    fitted: Fitted
    start: int  # where in the series its history begins
    history: Series
    seconds: float


@dataclass(frozen=True)
class Backtest:
    forecast: Forecast  # (origins, horizon)
    first: Fit
    fit_seconds: float  # of all fits

    @cached_property
    def summary(self) -> FitSummary:
        return self.first.fitted.summarise()

    def residuals(self) -> Array | None:
        """Return the first fit's one-step errors on the end of its training part, if it has any."""
        history, warm_up = self.first.history, self.summary.warm_up
        if warm_up is None or warm_up >= len(history):
            return None
        origins = np.arange(max(warm_up, len(history) - MOST_RESIDUALS, 1), len(history))
        fitted_values = ask(self.first.fitted, history, origins, 1).mean[:, 0]
        return history.values[origins] - fitted_values


def training_start(values: Array, origin: int, window: int | None) -> int:
    """Return where a history begins: at an observed value. Raise SkipTask if there is none."""
    start = max(origin - window, 0) if window else 0
    if origin <= 0 or np.isnan(values[start:origin]).all():
        raise SkipTask("there are no values to fit on")
    return start + first_observed(values[start:origin])


def fit_before(
    forecaster: Forecaster, series: Series, origin: int, scheme: Scheme, context: FitContext
) -> Fit:
    """Fit on a copy of the values before an origin, as far back as the scheme's window goes."""
    start = training_start(series.values, origin, scheme.window)
    history, began = series.until(origin, scheme.horizon, start), time.process_time()
    return Fit(forecaster.fit(history, context), start, history, time.process_time() - began)


def backtest(
    forecasters: Forecaster | Sequence[Forecaster],
    series: Series,
    origins: Positions,
    scheme: Scheme,
    seed: int,
) -> Backtest:
    """Forecast from each origin. `forecasters` is one for all fits, or one for each of them."""
    context, levels = scheme.context(seed, rolling=len(origins) > 1), with_deciles(scheme.levels)
    parts, seconds, first = [], 0.0, None
    for index, block in enumerate(scheme.blocks(origins)):
        forecaster = forecasters[index] if isinstance(forecasters, Sequence) else forecasters
        fit = fit_before(forecaster, series, int(block[0]), scheme, context)
        seen = series.between(fit.start, len(series)) if fit.start else series
        parts.append(audited(fit.fitted, seen, block - fit.start, scheme.horizon, levels))
        first, seconds = first or fit, seconds + fit.seconds
    assert first is not None
    if len(parts) > 1:
        parts = [Forecast.of(Stacked.of([part.distribution for part in parts]), levels)]
    return Backtest(parts[0], first, seconds)


def backtest_batch(
    forecaster: Forecaster, cases: Sequence[tuple[Series, int]], scheme: Scheme, seed: int
) -> list[Backtest | Exception]:
    """Backtest many series, each from its one origin, with their forecasts made together.

    A series that fails has its error in its place.
    """
    context, levels = scheme.context(seed, rolling=False), with_deciles(scheme.levels)
    fits = [attempt(fit_before, forecaster, *case, scheme, context) for case in cases]
    sound = [fit for fit in fits if isinstance(fit, Fit)]
    forecasts = iter(_forecast_ends(sound, scheme.horizon))

    def finished(fit: Fit) -> Backtest | Exception:
        found = next(forecasts)
        return (
            Backtest(found.with_levels(levels), fit, fit.seconds)
            if isinstance(found, Forecast)
            else found
        )

    return [finished(fit) if isinstance(fit, Fit) else fit for fit in fits]


def _forecast_ends(fits: Sequence[Fit], horizon: int) -> Sequence[Forecast | Exception]:
    try:
        found = forecast_together(
            [fit.fitted for fit in fits], [fit.history for fit in fits], horizon
        )
        return [require_finite(forecast) for forecast in found]
    except Exception:  # one at a time, a failure falls on its own series or member
        return [attempt(ask, fit.fitted, fit.history, len(fit.history), horizon) for fit in fits]


def actuals(values: Array, origins: Positions, horizon: int) -> Array:
    """Return what happened, as (origins, horizon)."""
    return values.take(origins[:, None] + np.arange(horizon))


def floored(forecast: Forecast, values: Array, origins: Positions, always: bool | None) -> Forecast:
    """Cut a forecast off at 0. Unless `always` says, do so where no earlier value was below 0."""
    if always is False:
        return forecast
    applies = always or lowest_before(values, origins) >= 0
    cut = partial(np.maximum, np.where(applies, 0.0, -np.inf))
    return Forecast.of(Mapped(cut(forecast.mean), forecast.distribution, cut), forecast.levels)
