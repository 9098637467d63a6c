"""What all forecasters that wrap others share."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Forecast, Levels, summary_of
from armabench.core.errors import ContractError
from armabench.core.series import Positions, Series
from armabench.core.tree import Forecaster
from armabench.evaluation.asking import from_origins, in_one_pass

ManyForecasts = Callable[[Series, Positions, int, Levels], Forecast]


@dataclass(frozen=True)
class Wrapper(Forecaster):
    """One step around another forecaster."""

    inner: Forecaster

    @property
    def description(self) -> str:
        return self.kind.replace("_", " ")

    @property
    def children(self) -> Sequence[Forecaster]:
        return (self.inner,)

    def fit_panel(self, panel: Sequence[Series], context: FitContext) -> Self:
        return dataclasses.replace(self, inner=self.inner.fit_panel(panel, context))


@dataclass(frozen=True)
class _FromPast:
    forecasts: ManyForecasts
    summary: FitSummary

    def forecast(self, history: Series, horizon: int, levels: Levels) -> Forecast:
        rows = self.forecasts(history, np.array([len(history)]), horizon, levels)
        return rows.map(lambda array: array[0])


class _InOnePass(_FromPast):
    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        return self.forecasts(series, origins, horizon, levels)


def fitted_from(forecasts: ManyForecasts, summary: FitSummary, *parts: Fitted) -> Fitted:
    """A fitted model made of others. It is handed later data only if one of them can take it."""
    return (_InOnePass if any(map(in_one_pass, parts)) else _FromPast)(forecasts, summary)


def require_fitted(fitted: Fitted) -> Fitted:
    if not callable(getattr(fitted, "forecast", None)):
        raise ContractError("fit must return an object with a forecast method")
    return fitted


def with_summary(fitted: Fitted, summary: FitSummary) -> Fitted:
    return fitted_from(lambda *asked: from_origins(fitted, *asked), summary, fitted)


def with_note(fitted: Fitted, *notes: str) -> FitSummary:
    summary = summary_of(fitted)
    return dataclasses.replace(summary, notes=[*summary.notes, *notes])
