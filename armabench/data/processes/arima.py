"""White noise to SARIMA: one process, with each type showing only its own keys."""

from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from armabench import kernels
from armabench.core.contract import Fitted
from armabench.core.options import Count, Period
from armabench.core.series import Array
from armabench.data.processes.base import (
    Coefficients,
)
from armabench.data.processes.linear import POLYNOMIALS, Linear, Terms

if TYPE_CHECKING:
    from armabench.kernels.sarima.model import Sarima
    from armabench.posterior.forms import Form


class ArimaFamily(Linear):
    needs = (kernels.SARIMA,)

    @property
    def _differences(self) -> tuple[int, int]:
        return vars(self).get("d", 0), vars(self).get("D", 0)

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if self.warm_up >= self.T // 2:
            raise ValueError("T is too short for this much differencing; raise T")
        return self

    @property
    def season(self) -> int:
        return int(vars(self).get("period", 1))

    @property
    def warm_up(self) -> int:
        return int(self._differences[0] + self._differences[1] * self.season)

    @property
    def integrated(self) -> bool:
        return any(self._differences)

    def model(self) -> "Sarima":
        from armabench.kernels.sarima.model import Sarima

        phi, theta, seasonal_phi, seasonal_theta = (
            np.array(self.terms(name), dtype=float) for name in POLYNOMIALS
        )
        return Sarima(
            phi, theta, seasonal_phi, seasonal_theta, *self._differences, self.season,
            self.mu or None, self.sigma,
        )  # fmt: skip

    def form(self) -> "Form":
        from armabench.posterior.forms import ABSENT, FLAT, ArimaForm, Trend

        has_constant = self.mu or not self.integrated or ("mu",) in self.ranges
        trend = Trend(*self._differences, self.season, FLAT if has_constant else ABSENT)
        return ArimaForm([self.prior(name) for name in POLYNOMIALS], [trend])

    def simulate(self, rng: np.random.Generator) -> Array:
        return self.model().simulate(self.draw(rng, self.T))

    def optimum(self, seed: int = 0) -> Fitted:
        model = self.model()
        constant = {model.constant_name: self.mu / model.steps_per_difference}
        return self.optimum_from(model.name, model.coefficients() | constant, seed)


class WhiteNoise(ArimaFamily):
    """Independent noise around mu."""


class Ar(ArimaFamily):
    """An autoregression."""

    phi: Terms


class Ma(ArimaFamily):
    """A moving average."""

    theta: Terms


class Arma(ArimaFamily):
    """An autoregression with moving-average noise."""

    phi: Terms = Field(default_factory=list)
    theta: Terms = Field(default_factory=list)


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
