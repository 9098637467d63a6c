"""Exponential smoothing: the ETS family of Hyndman, Koehler, Ord and Snyder (2008)."""

import itertools
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from armabench.core.contract import FitContext, FitSummary, Row
from armabench.core.errors import SkipTask
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import require_points
from armabench.models.statistical.smoothing import (
    FittedSmoother,
    Moments,
    Smoothing,
    can_multiply,
    sample_of,
    trace_rows,
    training_values,
)

if TYPE_CHECKING:
    from armabench.kernels.smoothing.fitting import Form, Smoother

MIN_LENGTH = 5
PARTS = {"none": 0, "add": 1, "mul": 2}
TRENDS = {"none": (0, 0), "add": (1, 0), "damped": (1, 1), "mul": (2, 0), "mul_damped": (2, 1)}
SMALLEST_WEIGHT = 0.01


def _mixture(fits: "list[Smoother]", weights: Array) -> Moments:
    def moments(y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        means, variances = np.swapaxes([fit.forecast(y, origins, horizon) for fit in fits], 0, 1)
        mean = np.tensordot(weights, means, 1)
        return mean, np.tensordot(weights, variances + (means - mean) ** 2, 1)

    return moments if len(fits) > 1 else fits[0].forecast


def _coefficients(fit: "Smoother") -> list[Row]:
    has = (True, fit.form.trend, fit.form.season, fit.form.damped)
    named = zip(("alpha", "beta", "gamma", "phi"), fit.p.tolist(), has, strict=True)
    sigma = fit.sigma2**0.5 * (fit.scale if fit.form.error == PARTS["add"] else 1.0)
    return coefficient_rows({name: value for name, value, used in named if used}, sigma)


class Ets(Smoothing):
    """Exponential smoothing, its form chosen by AICc. On positive data it may be multiplicative."""

    error: Literal["auto", "add", "mul"] = "auto"
    trend: Literal["auto", "none", "add", "damped", "mul", "mul_damped"] = Field(
        default="auto", description="none, add or damped; mul and mul_damped only by name"
    )
    seasonal: Literal["auto", "none", "add", "mul"] = "auto"
    average: bool = Field(default=True, description="weigh the forms' forecasts by their AICc")

    def _forms(self, y: Array, period: int, used: int, notes: list[str]) -> "list[Form]":
        from armabench.kernels.smoothing.fitting import Form

        positive, two_seasons = can_multiply(y), period > 1 and len(y) >= 2 * period
        if not positive and "mul" in (self.error, self.trend[:3], self.seasonal):
            raise SkipTask("a multiplicative form needs values that vary, and are all above 0")
        if self.seasonal in ("add", "mul") and not two_seasons:
            raise SkipTask("a season needs a period above 1, and two whole seasons")
        if self.seasonal == "auto" and period > 1 and not two_seasons:
            notes.append(f"no seasonal terms: {len(y)} points hold under two seasons of {period}")
        kinds = ["add", "mul"] if positive else ["add"]
        errors = kinds if self.error == "auto" else [self.error]
        trends = ["none", "add", "damped"] if self.trend == "auto" else [self.trend]
        seasons = ["none", *(kinds if two_seasons else [])]
        seasons = seasons if self.seasonal == "auto" else [self.seasonal]
        forms = [
            Form(0, PARTS[error], *TRENDS[trend], PARTS[season], 1 if season == "none" else period)
            for error, trend, season in itertools.product(errors, trends, seasons)
            # Additive errors on a multiplicative season can have an infinite variance.
            if (error, season) != ("add", "mul") or (self.error, self.seasonal) == ("add", "mul")
        ]
        return [form for form in forms if form.parameters + 1 < used] or forms[:1]

    def fit(self, history: Series, context: FitContext) -> FittedSmoother:
        require_points(history, MIN_LENGTH)
        y, notes = training_values(history), list[str]()
        sample = sample_of(y)
        fits = sample.search(self._forms(y, history.period, sample.used, notes))
        if not fits:
            raise SkipTask("no form of exponential smoothing could be fitted")
        best = fits[0]
        weights = np.exp(0.5 * (best.aicc - np.array([fit.aicc for fit in fits])))
        kept = max(int((weights >= SMALLEST_WEIGHT).sum()), 1) if self.average else 1
        summary = FitSummary(
            best.form.name + (f", averaged with {kept - 1} more" if kept > 1 else ""),
            best.loglik, best.aicc, notes, warm_up=best.form.period,
            tables=lambda: {"coefficients": _coefficients(best), "trace": trace_rows(fits)},
        )  # fmt: skip
        moments = _mixture(fits[:kept], weights[:kept] / weights[:kept].sum())
        return FittedSmoother(moments, best, summary)
