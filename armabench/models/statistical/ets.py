"""Exponential smoothing by statsmodels, in additive form so that intervals are exact."""

import itertools
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from armabench.core.contract import (
    Array,
    FitContext,
    FitSummary,
    Forecast,
    OnePassFitted,
    Positions,
    Series,
)
from armabench.core.errors import SkipTask
from armabench.evaluation.frozen_arima import coefficient_rows
from armabench.models.base import Model

LONGEST_PERIOD = 24  # each season is a parameter; R's ets stops here too
TRENDS = {"none": "N", "add": "A", "damped": "Ad"}


def _model(y: Array, trend: str, period: int) -> Any:
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    return ETSModel(
        y,
        trend=None if trend == "none" else "add",
        damped_trend=trend == "damped",
        seasonal="add" if period > 1 else None,
        seasonal_periods=period,
    )


@dataclass(frozen=True)
class _FittedEts(OnePassFitted):
    result: Any
    history: Array  # standardised
    trend: str
    period: int
    centre: float
    scale: float
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        y = (series.values - self.centre) / self.scale
        # The smoother wants at least the length it was fitted on. Its states are causal.
        y = np.append(y, self.history[len(y) :])
        smoothed = _model(y, self.trend, self.period).smooth(self.result.params)
        last, steps = origins[:, None] - 1, np.arange(horizon)
        mean, response = smoothed.level[last] + 0.0 * steps, np.full(horizon, smoothed.alpha)
        if self.trend != "none":
            reach = np.cumsum(getattr(smoothed, "phi", 1.0) ** (steps + 1.0))
            mean, response = mean + smoothed.slope[last] * reach, response + smoothed.beta * reach
        if self.period > 1:
            mean += smoothed.season[last + 1 - self.period + steps % self.period]
            response += smoothed.gamma * (steps % self.period == self.period - 1)
        # Hyndman, Koehler, Ord and Snyder (2008), table 6.2.
        variance = self.result.mse * np.cumsum(np.append(1.0, response[:-1] ** 2))
        return Forecast.gaussian(
            self.centre + self.scale * mean, self.scale * variance**0.5, levels
        )


class Ets(Model):
    """Additive exponential smoothing, chosen by AICc. With transform: log it is multiplicative."""

    trend: Literal["auto", "none", "add", "damped"] = "auto"
    seasonal: Literal["auto", "none", "add"] = Field(default="auto", description="periods up to 24")

    needs = ("statsmodels.tsa.exponential_smoothing.ets",)
    cost = 2

    def _periods(self, history: Series, notes: list[str]) -> list[int]:
        period = history.period
        possible = 1 < period <= LONGEST_PERIOD and len(history) >= max(2 * period, period + 10)
        reason = f"a season needs a period from 2 to {LONGEST_PERIOD}, and two whole seasons"
        if self.seasonal == "add" and not possible:
            raise SkipTask(reason)
        if self.seasonal == "auto" and period > 1 and not possible:
            notes.append(f"no seasonal terms: {reason}")
        return {"none": [1], "add": [period], "auto": [1, period][: 1 + possible]}[self.seasonal]

    def fit(self, history: Series, context: FitContext) -> _FittedEts:
        self.require(history, 10)
        centre, scale = history.values.mean(), history.values.std() or 1.0
        y, notes = (history.values - centre) / scale, list[str]()
        trends = list(TRENDS) if self.trend == "auto" else [self.trend]
        forms = list(itertools.product(trends, self._periods(history, notes)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = [_model(y, *form).fit(disp=False) for form in forms]
            units = len(y) * math.log(scale)
            trace: list[dict[str, Any]] = [
                {
                    "model": f"ETS(A,{TRENDS[trend]},{'A' if period > 1 else 'N'})",
                    "criterion": result.aicc + 2 * units,
                    "converged": bool(result.mle_retvals["converged"]),
                }
                for (trend, period), result in zip(forms, results, strict=True)
            ]
        best = int(np.argmin(np.nan_to_num([row["criterion"] for row in trace], nan=np.inf)))
        result, (trend, period) = results[best], forms[best]
        named = zip(result.param_names, result.params.tolist(), strict=True)
        terms = {name: value for name, value in named if not name.startswith("initial")}
        tables = {"coefficients": coefficient_rows(terms, scale * result.mse**0.5), "trace": trace}
        summary = FitSummary(
            trace[best]["model"], result.llf - units, trace[best]["criterion"], notes,
            warm_up=period, tables=lambda: tables,
        )  # fmt: skip
        return _FittedEts(result, y, trend, period, centre, scale, summary)
