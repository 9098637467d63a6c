"""Forecasters that wrap a forecaster: gap filling and transforms."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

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
from armabench.core.errors import SkipTask, count
from armabench.core.gaps import carry_forward
from armabench.evaluation.asking import as_forecast, in_one_pass
from armabench.evaluation.backtest import summary_of


@dataclass(frozen=True)
class _Mapped:
    inner: Any
    summary: FitSummary
    into: Callable[[Array], Array]
    back: Callable[[Array], Array]

    def forecast(self, history: Series, horizon: int, levels: Sequence[float]) -> Forecast:
        mapped = Series(self.into(history.values), history.period)
        return as_forecast(self.inner.forecast(mapped, horizon, levels)).map(self.back)


class _MappedOnePass(_Mapped):
    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        mapped = Series(self.into(series.values), series.period)
        return as_forecast(self.inner.forecast_many(mapped, origins, horizon, levels)).map(
            self.back
        )


def rewrap(
    fitted: Fitted,
    into: Callable[[Array], Array] = np.asarray,
    back: Callable[[Array], Array] = np.asarray,
    **summary: Any,
) -> Fitted:
    """The fitted model behind a causal mapping of its input and output, with an edited summary."""
    if not hasattr(fitted, "forecast"):
        return fitted  # the backtest reports this breach
    kind = _MappedOnePass if in_one_pass(fitted) else _Mapped
    return kind(fitted, dataclasses.replace(summary_of(fitted), **summary), into, back)


@dataclass(frozen=True)
class GapsFilled:
    inner: Forecaster

    def fit(self, history: Series, context: FitContext) -> Fitted:
        fitted = self.inner.fit(Series(carry_forward(history.values), history.period), context)
        notes = list(summary_of(fitted).notes)
        if gaps := int(np.isnan(history.values).sum()):
            notes.append(f"{count(gaps, 'gap')}, filled with the value before")
        return rewrap(fitted, carry_forward, notes=notes)


@dataclass(frozen=True)
class Transformed:
    """Forecasts return to the data's units as medians, without a bias correction."""

    inner: Forecaster
    kind: str

    def _positive(self, values: Array) -> Array:
        if (values <= 0).any():
            raise SkipTask(
                f"transform: {self.kind} needs values above 0, and the series has others"
            )
        return values

    def fit(self, history: Series, context: FitContext) -> Fitted:
        values = self._positive(history.values)
        power = 0.0 if self.kind == "log" else _guerrero(values, history.period)
        unit = float(np.nanmean(values)) if power else 1.0  # keeps digits in tiny or huge units

        def into(y: Array) -> Array:
            logs = np.log(self._positive(y) / unit)
            return np.expm1(power * logs) / power if power else logs

        def back(z: Array) -> Array:
            return unit * np.maximum(1 + power * z, 0) ** (1 / power) if power else np.exp(z)

        fitted = self.inner.fit(Series(into(values), history.period), context)
        scale, inner = f"Box-Cox {power:g}" if power else "log", summary_of(fitted)
        name = f"{inner.name} on {scale} scale".strip()

        def tables() -> dict[str, Any]:
            found = dict(inner.tables())
            if "loss" in found:
                found["loss"] = [row | {"scale": scale} for row in map(dict, found["loss"])]
            return found

        return rewrap(fitted, into, back, name=name, tables=tables)


def _guerrero(values: Array, period: int) -> float:
    """The power in [0, 2] that best steadies the spread between seasons (Guerrero 1993)."""
    from statsmodels.base.transform import BoxCox

    known, window = carry_forward(values), max(period, 2)
    if len(known) < 2 * window or not np.ptp(known):
        return 1.0
    options = {"method": "guerrero", "bounds": (0, 2), "window_length": window}
    return round(float(BoxCox().transform_boxcox(known / known.mean(), **options)[1]), 3)
