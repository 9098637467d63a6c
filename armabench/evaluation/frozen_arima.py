"""Any linear model with fixed coefficients as a fitted one: the oracle's, ours, or pmdarima's."""

from dataclasses import dataclass
from typing import Protocol

from armabench.core.contract import FitSummary, Fitted, Row
from armabench.core.distributions import Normal
from armabench.core.forecast import Forecast
from armabench.core.series import Array, Positions, Series


class LinearModel(Protocol):
    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        """Return the means and variances from each origin."""

    def response(self, horizon: int) -> Array:
        """Return how each step moves after a shock of one standard deviation."""


@dataclass(frozen=True)
class FrozenArima(Fitted):
    model: LinearModel
    summary: FitSummary

    def forecast(self, series: Series, origins: Positions, horizon: int) -> Forecast:
        mean, variance = self.model.forecast(series.values, origins, horizon)
        return Forecast.of(Normal(mean, variance, self.model.response))


def coefficient_rows(
    values: dict[str, float], sigma: float, errors: dict[str, float] | None = None
) -> list[Row]:
    return [
        {"term": term, "value": value, "error": (errors or {}).get(term)}
        for term, value in (values | {"sigma": sigma}).items()
    ]
