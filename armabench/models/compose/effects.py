"""Forecasts of what some known effect leaves of a series, with that effect put back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from armabench.core.contract import FitSummary, Fitted, Forecast, Levels, normal_score
from armabench.core.series import Array, Positions, Series
from armabench.evaluation.asking import from_origins
from armabench.models.compose.wrapper import fitted_from


class Effect(NamedTuple):
    mean: Array
    doubt: Array | None = None  # its standard deviation, where that is allowed for

    def doubt_from(self, origins: Positions, horizon: int) -> Array:
        """The doubt at each step, less the error that a model has already met at the origin."""
        if self.doubt is None:
            return np.zeros((len(origins), horizon))
        ahead = self.doubt[origins[:, None] + np.arange(horizon)]
        return np.asarray(ahead - self.doubt[origins - 1, None])


def _widened(forecast: Forecast, doubt: Array) -> Forecast:
    lower, upper = (
        {
            level: forecast.mean + side * np.hypot(end - forecast.mean, normal_score(level) * doubt)
            for level, end in ends.items()
        }
        for side, ends in ((-1, forecast.lower), (1, forecast.upper))
    )
    return Forecast(forecast.mean, lower, upper, forecast.median)


def around_effect(
    fitted: Fitted, effect_of: Callable[[Series, int], Effect], summary: FitSummary
) -> Fitted:
    """`fitted` models a series less its effect, which `effect_of` gives up to any length."""

    def forecasts(series: Series, origins: Positions, horizon: int, levels: Levels) -> Forecast:
        effect = effect_of(series, len(series) + horizon)
        rest = series.with_values(series.values - effect.mean[: len(series)])
        found = from_origins(fitted, rest, origins, horizon, levels)
        if (doubt := effect.doubt_from(origins, horizon)).any():
            found = _widened(found, doubt)
        ahead = effect.mean[origins[:, None] + np.arange(horizon)]
        return found.map(lambda array: array + ahead)

    return fitted_from(forecasts, summary, fitted)
