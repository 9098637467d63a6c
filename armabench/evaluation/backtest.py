"""Rolling origins: fit on a copy of the past, forecast, and fit again as the scheme says."""

import time
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import (
    Array,
    FitContext,
    FitSummary,
    Fitted,
    Forecast,
    Forecaster,
    Positions,
    Series,
)
from armabench.core.errors import ContractError, SkipTask
from armabench.core.gaps import first_observed
from armabench.evaluation.asking import from_origins, stack
from armabench.evaluation.audit import audit
from armabench.evaluation.scheme import Scheme

MOST_RESIDUALS = 4000


@dataclass(frozen=True)
class Backtest:
    forecast: Forecast  # (origins, horizon)
    fit_seconds: float  # of all fits
    first_fit: Fitted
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


def summary_of(fitted: Fitted) -> FitSummary:
    summary = getattr(fitted, "summary", None)
    return summary if isinstance(summary, FitSummary) else FitSummary()


def backtest(
    forecaster: Forecaster, series: Series, origins: Positions, scheme: Scheme, seed: int
) -> Backtest:
    context = FitContext(seed, scheme.horizon)
    per_fit = len(origins) if scheme.refit == "never" else scheme.refit
    parts, seconds, first = [], 0.0, None
    for index in range(0, len(origins), per_fit):
        block = origins[index : index + per_fit]
        start = max(block[0] - scheme.window, 0) if scheme.window else 0
        if np.isnan(series.values[start : block[0]]).all():
            raise SkipTask("there are no values to fit on")
        start += first_observed(series.values[start : block[0]])
        began = time.process_time()
        fitted = forecaster.fit(series.between(start, block[0]), context)
        seconds += time.process_time() - began
        if not callable(getattr(fitted, "forecast", None)):
            raise ContractError("fit must return an object with a forecast method")
        seen = Series(series.values[start:], series.period)
        parts.append(from_origins(fitted, seen, block - start, scheme.horizon, scheme.levels))
        audit(fitted, seen, block - start, parts[-1])
        first = first or (fitted, series.between(start, block[0]))
    assert first is not None
    return Backtest(parts[0] if len(parts) == 1 else stack(parts), seconds, *first)


def actuals(values: Array, origins: Positions, horizon: int) -> Array:
    """What happened, as (origins, horizon)."""
    return values.take(origins[:, None] + np.arange(horizon))
