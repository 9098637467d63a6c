"""The basic structural model (Harvey 1989), whose optimal forecast is the Kalman filter's."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field

from armabench import kernels
from armabench.core import limits
from armabench.core.contract import Fitted
from armabench.core.options import Period, Range
from armabench.core.series import Array, Positions
from armabench.data.processes.linear import Linear

if TYPE_CHECKING:
    from armabench.posterior.forms import Form

Deviation = Annotated[float, Field(ge=0, le=1000)]  # in units of sigma


class Structural(Linear):
    """A level, a slope and a season that drift as random walks, seen through noise."""

    noise: Literal["normal"] = Field(default="normal", description="no other has an exact optimum")
    level: Deviation = Field(default=0.3, description="the deviation of the level's steps")
    slope: Deviation = Field(default=0.01, description="that of the slope's")
    seasonal: Deviation = Field(default=0.05, description="that of each seasonal effect's")
    amplitude: Deviation = Field(default=3.0, description="that of the first seasonal effects")
    period: Annotated[Period, Field(le=limits.STRUCTURAL_PERIOD)] = 1

    needs = (kernels.PROCESSES,)

    @property
    def season(self) -> int:
        return self.period

    @property
    def integrated(self) -> bool:
        return bool(self.level or self.slope)

    def simulate(self, rng: np.random.Generator) -> Array:
        effects = self.amplitude * rng.standard_normal(self.period)
        seasonal_rng, season = rng.spawn(1)[0], np.zeros(self.T)
        noise, level_steps, slope_steps = rng.standard_normal((self.T, 3)).T
        for start in range(0, self.T if self.period > 1 else 0, self.period):
            moves = self.seasonal * seasonal_rng.standard_normal((self.period, self.period))
            cycle = effects + moves.cumsum(axis=0) - moves  # a row for each step
            season[start : start + self.period] = (cycle.diagonal() - cycle.mean(axis=1))[
                : self.T - start
            ]
            effects = cycle[-1] + moves[-1]
        slope = self.slope * (slope_steps.cumsum() - slope_steps)
        rises = slope + self.level * level_steps
        return np.asarray(self.mu + self.sigma * (rises.cumsum() - rises + season + noise))

    def forecast(self, y: Array, origins: Positions, horizon: int) -> tuple[Array, Array]:
        from armabench.kernels.processes.structural import predict_structural

        steps = np.array([self.level, self.slope, self.seasonal]) ** 2
        mean, variance = predict_structural(
            (y - self.mu) / self.sigma, steps, self.amplitude**2, self.period, origins, horizon
        )
        return self.mu + self.sigma * mean, self.sigma**2 * variance

    def response(self, horizon: int) -> Array:
        """Return how a surprise at the series' end moves the forecasts."""
        surprised = np.append(np.full(self.T, self.mu), self.mu + self.sigma)
        mean, variance = self.forecast(surprised, np.array([self.T, self.T + 1]), horizon)
        moved = np.append(1.0, (mean[1, :-1] - self.mu) / self.sigma)
        return np.asarray(np.sqrt(variance[0, 0]) * moved)

    def form(self) -> "Form":
        """A part that is absent is known to be so. Of the others' sizes, hardly anything is."""
        names = ["level", "slope", *(["seasonal", "amplitude"] if self.period > 1 else [])]
        any_size = Range(low=1e-4, high=100, log=True)
        return self.form_of({n: self.prior(n, any_size) for n in names if getattr(self, n)})

    def model(self) -> Self:
        return self

    def optimum(self, seed: int = 0) -> Fitted:
        return self.optimum_from("structural", {}, seed)
