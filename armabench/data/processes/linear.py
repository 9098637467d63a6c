"""White noise to SARIMA: one process, with each type showing only its own keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from armabench.core.contract import Array, FitSummary, Forecast, OnePassFitted, Positions, Series
from armabench.core.options import Count, Period
from armabench.data.processes.base import Coefficients, Noisy, persistence, require_stationary
from armabench.evaluation.frozen_arima import FrozenArima, coefficient_rows
from armabench.kernels.sarima import ENGINE

if TYPE_CHECKING:
    from armabench.kernels.sarima.model import Sarima

QUANTILE_DRAWS = 100_000


class WhiteNoise(Noisy):
    """Independent noise around mu."""

    needs = (ENGINE,)

    def _key(self, name: str, default: Any) -> Any:
        return vars(self).get(name, default)

    @model_validator(mode="after")
    def _has_an_exact_optimum(self) -> Self:
        require_stationary("phi", self._key("phi", []), "; for a unit root, use type: arima with d")
        require_stationary(
            "seasonal_phi", self._key("seasonal_phi", []), "; for a unit root, use D"
        )
        for name in ("theta", "seasonal_theta"):
            if self.df and persistence([-c for c in self._key(name, [])]) > 1 + 1e-9:
                raise ValueError(
                    f"{name} is not invertible, so with student_t noise no exact optimum is "
                    f"known: use noise: normal, or a smaller {name}"
                )
        if self._key("d", 0) + self._key("D", 0) * self.season >= self.T // 2:
            raise ValueError("T is too short for this much differencing; raise T")
        return self

    @property
    def season(self) -> int:
        return int(self._key("period", 1))

    @property
    def integrated(self) -> bool:
        return bool(self._key("d", 0) or self._key("D", 0))

    def sarima(self) -> "Sarima":
        from armabench.kernels.sarima.model import Sarima

        phi, theta, seasonal_phi, seasonal_theta = (
            np.array(self._key(name, []), dtype=float)
            for name in ("phi", "theta", "seasonal_phi", "seasonal_theta")
        )
        return Sarima(
            phi, theta, seasonal_phi, seasonal_theta, self._key("d", 0), self._key("D", 0),
            self.season, self.mu or None, self.sigma,
        )  # fmt: skip

    def simulate(self, rng: np.random.Generator) -> Array:
        return self.sarima().simulate(self.draw(rng, self.T))

    def optimum(self) -> OnePassFitted:
        model = self.sarima()
        rows = coefficient_rows(
            model.coefficients() | {model.constant_name: _mu(model)}, self.sigma
        )
        summary = FitSummary(
            model.name, warm_up=model.warm_up, tables=lambda: {"coefficients": rows}
        )
        return _HeavyTailed(self, summary) if self.df else FrozenArima(model.forecast, summary)


def _mu(model: "Sarima") -> float:
    return (model.mean or 0.0) / model.steps_per_difference


@dataclass(frozen=True)
class _HeavyTailed(OnePassFitted):
    """The same mean and variance as under normal noise, with the quantiles of a sum of t's."""

    process: WhiteNoise
    summary: FitSummary

    def forecast_many(
        self, series: Series, origins: Positions, horizon: int, levels: Sequence[float]
    ) -> Forecast:
        model = self.process.sarima()
        mean, variance = model.forecast(series.values, origins, horizon)
        quantiles = np.tile([self.process.noise_quantile(level) for level in levels], (horizon, 1))
        if len(levels) and horizon > 1:
            psi, rng = model.impulse_response(horizon), np.random.default_rng(0)
            error = self.process.draw(rng, QUANTILE_DRAWS)
            for step in range(1, horizon):
                error += psi[step] * self.process.draw(rng, QUANTILE_DRAWS)
                quantiles[step] = np.percentile(np.abs(error), levels)
                quantiles[step] /= np.linalg.norm(psi[: step + 1])
        widths = {level: quantiles[:, i] * np.sqrt(variance) for i, level in enumerate(levels)}
        return Forecast.symmetric(mean, widths)


class Ar(WhiteNoise):
    """An autoregression."""

    phi: Coefficients


class Ma(WhiteNoise):
    """A moving average."""

    theta: Coefficients


class Arma(WhiteNoise):
    """An autoregression with moving-average noise."""

    phi: Coefficients = Field(default_factory=list)
    theta: Coefficients = Field(default_factory=list)


class Arima(Arma):
    """An ARMA, summed d times."""

    d: Annotated[Count, Field(le=2)] = 1


class SeasonalArima(Arma):
    """An ARIMA with seasonal terms."""

    d: Annotated[Count, Field(le=2)] = 0
    seasonal_phi: Annotated[Coefficients, Field(max_length=4)] = Field(default_factory=list)
    seasonal_theta: Annotated[Coefficients, Field(max_length=4)] = Field(default_factory=list)
    D: Annotated[Count, Field(le=1)] = 0
    period: Annotated[Period, Field(ge=2)]
