"""A user's fitted model or process, behind the contract that built-in ones keep."""

import dataclasses
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from armabench.core.contract import FitContext, FitSummary, Fitted, Row
from armabench.core.distributions import Marginals
from armabench.core.errors import ContractError
from armabench.core.forecast import Forecast, Levels, quantiles_of, with_deciles
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.asking import require_finite
from armabench.evaluation.audit import numbers_of


def _as_forecast(answer: Any, shape: tuple[int, ...], levels: Levels) -> tuple[Forecast, Array]:
    """Check an answer, and return it with a copy of its mean and quantiles, a row each."""
    try:
        forecast = (answer if isinstance(answer, Forecast) else Forecast(answer)).with_levels(
            levels
        )
    except (TypeError, ValueError):
        kind = type(answer).__name__
        raise ContractError(f"forecast must return a Forecast or numbers, not {kind}") from None
    arrays = [forecast.mean, forecast.median]
    arrays += [side[x] for x in levels for side in (forecast.lower, forecast.upper) if x in side]
    if wrong := {array.shape for array in arrays} - {shape}:
        raise ContractError(f"the forecast has shape {wrong.pop()}, where {shape} was asked for")
    table = numbers_of(require_finite(forecast))
    if (table[2::2] > table[3::2]).any():
        raise ContractError("an interval's lower end lies above its upper end")
    return forecast, table


def _loss_row(row: Row) -> dict[str, float]:
    keys = ("step", "train", "validation") if "validation" in row else ("step", "train")
    return {key: float(cast(float, row[key])) for key in keys}


def _summary(instance: object) -> FitSummary:
    summary = getattr(instance, "summary", None)
    if not isinstance(summary, FitSummary):
        return FitSummary()
    try:
        loss = [_loss_row(row) for row in summary.loss]
    except (KeyError, TypeError, ValueError):
        raise ContractError("each row of summary.loss needs the numbers step and train") from None
    return dataclasses.replace(summary, tables=dict, loss=loss)  # tables are not for plug-ins


class PluginFit(Fitted):
    """Calls a user's `forecast(history, horizon, levels)` on copies, and checks each answer."""

    def __init__(self, instance: Any, context: FitContext) -> None:
        if not callable(getattr(instance, "forecast", None)):
            raise ContractError("fit must return an object with a forecast method")
        self.instance, self.summary = instance, _summary(instance)
        self._needed, self._levels = list(context.levels), with_deciles(context.levels)

    @property
    def in_one_pass(self) -> bool:
        return hasattr(self.instance, "forecast_many")

    def parts(self) -> Mapping[str, object]:
        return {"estimator": self.instance}

    def _answer(
        self, method: Any, shape: tuple[int, ...], *arguments: object
    ) -> tuple[Forecast, Array]:
        try:
            answer = method(*arguments, list(self._levels))
        except KeyError as error:  # it looks levels up in a table, and the deciles are optional
            if error.args[:1] not in [(x,) for x in self._levels if x not in self._needed]:
                raise
            answer = method(*arguments, list(self._needed))
        return _as_forecast(answer, shape, self._levels)

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        def from_past(origin: int) -> tuple[Forecast, Array]:
            return self._answer(
                self.instance.forecast, (horizon,), series.until(origin, horizon), horizon
            )

        if len(origins) == 1:
            forecast, table = from_past(int(origins[0]))
            if not isinstance(forecast.distribution, Marginals):  # it has its own paths
                return Forecast.of(forecast.distribution)
        elif self.in_one_pass:
            asked = (series.until(len(series), horizon), origins.copy(), horizon)
            table = self._answer(self.instance.forecast_many, (len(origins), horizon), *asked)[1]
        else:
            table = np.stack([from_past(origin)[1] for origin in origins.tolist()], axis=1)
        return Forecast.of(quantiles_of(table[0], table[1:], self._levels))
