"""Any linear model with fixed coefficients as a fitted one: the oracle's, ours, or pmdarima's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from armabench.core.contract import FitSummary, Forecast, Levels, OnePassFitted, Row
from armabench.core.series import Array, Positions, Series


@dataclass(frozen=True)
class FrozenArima(OnePassFitted):
    moments: Callable[[Array, Positions, int], tuple[Array, Array]]  # means and variances
    summary: FitSummary
    effect: Callable[[Series, int], Array] | None = None  # of regressors, up to a length

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        if self.effect is None:
            mean, variance = self.moments(series.values, origins, horizon)
        else:
            effect = self.effect(series, len(series) + horizon)
            mean, variance = self.moments(series.values - effect[: len(series)], origins, horizon)
            mean += effect[origins[:, None] + np.arange(horizon)]
        return Forecast.gaussian(mean, np.sqrt(variance), levels)


def coefficient_rows(
    values: dict[str, float], sigma: float, errors: dict[str, float] | None = None
) -> list[Row]:
    return [
        {"term": term, "value": value, "error": (errors or {}).get(term)}
        for term, value in (values | {"sigma": sigma}).items()
    ]
