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

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Levels
    ) -> Forecast:
        mean, variance = self.moments(series.values, origins, horizon)
        return Forecast.gaussian(mean, np.sqrt(variance), levels)


def coefficient_rows(
    values: dict[str, float], sigma: float, errors: dict[str, float] | None = None
) -> list[Row]:
    return [
        {"term": term, "value": value, "error": (errors or {}).get(term)}
        for term, value in (values | {"sigma": sigma}).items()
    ]
